import { AccessClient } from '@landq/client';
import { Role } from '@landq/contracts';
import type { Manifest } from '../support/pin';
import type { Site } from '../support/site';

/** Follows the redirects of a sign-in as a browser would, and answers the person's session. */
async function signInAsPerson({ connection, signIn }: Site): Promise<string> {
  signIn.repositories['acme/shop'] = { private: true, permissions: { admin: false, push: true, pull: true } };
  let [location, cookie] = [`${connection.url}/v1/sign-in/start`, ''];
  while (URL.canParse(location)) {
    const { headers } = await fetch(location, { redirect: 'manual', headers: { cookie } });
    location = String(headers.get('location'));
    cookie ||= String(headers.get('set-cookie')?.split(';')[0]);
  }
  return (await new AccessClient(connection).signIn(location.replace('/#code=', ''))).token;
}

/** A token of each role, two kinds of session, and a sign-in code that is not spent. */
export async function makeSecrets(site: Site): Promise<Manifest['secrets']> {
  const { connection } = site;
  const tokens: Record<string, string> = {};
  for (const role of Role.options) {
    const days = role === 'ci' ? 30 : undefined;
    tokens[role] = (
      await new AccessClient(connection).createToken({ name: `${role}-token`, role, days })
    ).token;
  }
  const reader = new AccessClient({ ...connection, token: String(tokens.read) });
  const { token: session } = await reader.signIn((await reader.signInCode()).code);
  return { tokens, session, code: (await reader.signInCode()).code, person: await signInAsPerson(site) };
}
