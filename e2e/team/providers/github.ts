import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** GitHub's web flow for an App's user tokens, as "Generating a user access token for a GitHub App" describes it. */
export class GitHubSignIn {
  url = '';
  /** By OWNER/NAME. A private repository that is missing here answers 404. */
  repositories: Record<
    string,
    { private: boolean; permissions: { admin: boolean; push: boolean; pull: boolean } }
  > = {};
  isRevoked = false;
  refreshes = 0;
  /** New tokens are not handed out until this has resolved. */
  slowness?: Promise<unknown>;
  private challenge: string | null = null;
  private readonly server = createServer((request, response) => void this.answer(request, response));

  async start(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  stop = (): void => this.server.close().closeAllConnections();

  /** Doc: an error in the exchange comes with the status 200, and a refresh token works once. */
  private exchange(form: URLSearchParams): object {
    if (form.get('client_secret') !== 'secret') return { error: 'incorrect_client_credentials' };
    if (form.get('grant_type') === 'refresh_token') {
      if (this.isRevoked || form.get('refresh_token') !== `ghr_${this.refreshes}`)
        return { error: 'bad_refresh_token' };
      this.refreshes++;
    } else if (
      createHash('sha256')
        .update(String(form.get('code_verifier')))
        .digest('base64url') !== this.challenge
    ) {
      return { error: 'bad_verification_code' };
    }
    // Real tokens last eight hours. These are always due for a refresh.
    return {
      access_token: `ghu_${this.refreshes}`,
      expires_in: 1,
      refresh_token: `ghr_${this.refreshes}`,
      scope: '',
      token_type: 'bearer',
    };
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { pathname, searchParams: query } = new URL(String(request.url), this.url);
    const json = (status: number, body: object): unknown =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (pathname === '/login/oauth/authorize') {
      this.challenge = query.get('code_challenge');
      return response
        .writeHead(302, { location: `${query.get('redirect_uri')}?code=1&state=${query.get('state')}` })
        .end();
    }
    if (pathname === '/login/oauth/access_token') {
      const reply = this.exchange(new URLSearchParams(await text(request)));
      if ('access_token' in reply) await this.slowness;
      return json(200, reply);
    }
    if (!request.headers.authorization?.startsWith('Bearer ghu_'))
      return json(401, { message: 'Bad credentials' });
    const found =
      pathname === '/api/v3/user'
        ? { login: 'octo' }
        : this.repositories[pathname.replace('/api/v3/repos/', '')];
    return found ? json(200, found) : json(404, { message: 'Not Found' });
  }
}
