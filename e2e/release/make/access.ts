import { AccessClient } from '@landq/client';
import { Role } from '@landq/contracts';
import type { Manifest } from '../support/pin';
import type { Site } from '../support/site';

/** A token of each role, a session, and a sign-in code that is not spent. */
export async function makeSecrets({ connection }: Site): Promise<Manifest['secrets']> {
  const tokens: Record<string, string> = {};
  for (const role of Role.options) {
    const days = role === 'ci' ? 30 : undefined;
    tokens[role] = (
      await new AccessClient(connection).createToken({ name: `${role}-token`, role, days })
    ).token;
  }
  const reader = new AccessClient({ ...connection, token: String(tokens.read) });
  const { token: session } = await reader.signIn((await reader.signInCode()).code);
  return { tokens, session, code: (await reader.signInCode()).code };
}
