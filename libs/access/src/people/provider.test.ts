import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { UserError } from '@landq/faults';
import { renewed } from './grant';
import { extraParameters, openProvider } from './provider';

const CLIENT_ID = '12-ab.apps.googleusercontent.com';

/** As Google does, it offers both ways to send the secret, and compares a Basic header without unescaping it. */
let url, refusal;
const server = createServer(async (request, response) => {
  const json = (status, body) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  if (request.method === 'GET')
    return json(200, {
      issuer: 'https://accounts.google.com',
      token_endpoint: `${url}/token`,
      token_endpoint_auth_methods_supported: ['client_secret_post', 'client_secret_basic'],
    });
  if (refusal) return json(refusal[0], { error: refusal[1] });
  const form = new URLSearchParams(await text(request));
  const basic = request.headers.authorization?.split(' ')[1];
  const sent = basic ? atob(basic) : `${form.get('client_id')}:${form.get('client_secret')}`;
  return sent === `${CLIENT_ID}:${process.env.SIGN_IN_SECRET}`
    ? json(200, { access_token: 'new', token_type: 'bearer' })
    : json(401, { error: 'invalid_client' });
});
beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  url = `http://127.0.0.1:${server.address().port}`;
});
afterAll(() => server.close().closeAllConnections());

function providerWith(secret) {
  process.env.SIGN_IN_SECRET = secret;
  return openProvider({ type: 'oidc', url, clientId: CLIENT_ID, clientSecretEnv: 'SIGN_IN_SECRET' });
}
const refresh = (provider) => renewed(provider, { accessToken: 'old', refreshToken: 'again', expiresAt: 0 });

test.each(['GOCSPX-made_up', 'made+up/= 100%'])(
  'Google takes the secret %j, and is asked for a refresh token',
  async (secret) => {
    const provider = await providerWith(secret);
    expect((await refresh(provider)).accessToken).toBe('new');
    expect(extraParameters(provider)).toMatchObject({ access_type: 'offline' });
  },
);

test.each([
  [[400, 'invalid_grant'], true],
  [[403, 'invalid_grant'], true],
  [[429, 'too_many_requests'], false],
  [[404, 'not_found'], false],
  [[400, 'temporarily_unavailable'], false],
  [[401, 'invalid_client'], false],
])('whether a refresh that gets %j ends the sign-in is %s', async (reply, ends) => {
  refusal = reply;
  await expect(
    refresh(await providerWith('secret')).catch((error) => error instanceof UserError),
  ).resolves.toBe(ends);
});
