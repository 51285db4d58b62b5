import { isoTime, type SessionView, type SignInCode } from '@landq/contracts';
import { type Sql, table } from '@landq/database';
import { UserError } from '@landq/faults';
import ms from 'ms';
import { hashOf, newSecret } from './secret';

const CODE_MS = ms('10m');
const SESSION_MS = ms('7d');
const SESSION_PREFIX = 'lqs';

/** A browser's stand-in for a token. It has no rights of its own, so it ends when that token does. */
interface SessionRow {
  /** Of the sign-in code at first, and of the session's secret once the code is spent. */
  hash: string;
  tokenHash: string;
  signedIn: boolean;
  expiresAt: number;
}
const sessions = table<SessionRow>('sessions', { key: ['hash'], flags: ['signedIn'] });

export async function createSignInCode(sql: Sql, token: string): Promise<SignInCode> {
  await sql.run('DELETE FROM sessions WHERE expires_at < ?', [Date.now()]);
  const code = newSecret('lqc');
  const expiresAt = Date.now() + CODE_MS;
  await sessions.insert(sql, { hash: hashOf(code), tokenHash: hashOf(token), signedIn: false, expiresAt });
  return { code, expiresAt: isoTime(expiresAt) };
}

export async function signIn(sql: Sql, code: string): Promise<SessionView> {
  const token = newSecret(SESSION_PREFIX);
  const expiresAt = Date.now() + SESSION_MS;
  const { affectedRows } = await sql.run(
    'UPDATE sessions SET hash = ?, signed_in = TRUE, expires_at = ? WHERE hash = ? AND NOT signed_in AND expires_at > ?',
    [hashOf(token), expiresAt, hashOf(code), Date.now()],
  );
  if (affectedRows === 0) throw new UserError('unauthorized', 'This sign-in link is used or has expired.');
  return { token, expiresAt: isoTime(expiresAt) };
}

export async function signOut(sql: Sql, secret: string): Promise<void> {
  await sql.run('DELETE FROM sessions WHERE hash = ?', [hashOf(secret)]);
}

export const isSession = (secret: string): boolean => secret.startsWith(`${SESSION_PREFIX}_`);

export async function tokenHashOfSession(sql: Sql, secret: string): Promise<string> {
  const session = await sessions.find(sql, hashOf(secret));
  if (session?.signedIn && session.expiresAt > Date.now()) return session.tokenHash;
  throw new UserError('unauthorized', 'The session has ended. Sign in again.');
}
