import type {
  CallerView,
  IssuedToken,
  NewToken,
  Page,
  ProviderView,
  SessionView,
  SignInCode,
  TokenView,
} from '@landq/contracts';
import { call, type Connection } from './http';

export const signInLink = (url: string, { code }: SignInCode): string =>
  // A browser never sends a URL's fragment, so the code cannot reach a proxy's log or a Referer header.
  `${url.replace(/\/+$/, '')}/#code=${code}`;

/** The part of the HTTP API that is about tokens and sessions. */
export class AccessClient {
  constructor(readonly connection: Connection) {}

  tokens = (): Promise<Page<TokenView>> => call(this.connection, '/v1/tokens');
  createToken = (body: NewToken): Promise<IssuedToken> =>
    call(this.connection, '/v1/tokens', { method: 'POST', body });
  revokeToken = (name: string): Promise<TokenView> =>
    call(this.connection, `/v1/tokens/${encodeURIComponent(name)}`, { method: 'DELETE' });

  signInCode = (): Promise<SignInCode> => call(this.connection, '/v1/sign-in-codes', { method: 'POST' });
  signIn = (code: string): Promise<SessionView> =>
    call(this.connection, '/v1/session', { method: 'POST', body: { code } });
  provider = (): Promise<ProviderView> => call(this.connection, '/v1/sign-in');
  approveLogin = (hash: string): Promise<CallerView> =>
    call(this.connection, '/v1/logins', { method: 'POST', body: { hash } });
  caller = (): Promise<CallerView> => call(this.connection, '/v1/session');
  signOut = (): Promise<CallerView> => call(this.connection, '/v1/session', { method: 'DELETE' });
}

/** What a person compares between `landq login` and the browser. */
export const loginCodeOf = (hash: string): string => `${hash.slice(0, 4)}-${hash.slice(4, 8)}`.toUpperCase();
