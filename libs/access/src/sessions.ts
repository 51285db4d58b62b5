import { isoTime, type SessionView, type SignInCode } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { UserError } from '@landq/faults';
import {
  deleteExpiredSessions,
  deleteSession,
  findSession,
  insertSession,
  redeemSignInCode,
} from '@landq/storage';
import ms from 'ms';
import { hashSecret, newSecret } from './secret';

const CODE_MS = ms('10m');
const SESSION_MS = ms('7d');
const SESSION_PREFIX = 'lqs';

export async function createSignInCode(db: Sql, token: string): Promise<SignInCode> {
  await deleteExpiredSessions(db);
  const code = newSecret('lqc');
  const expiresAt = Date.now() + CODE_MS;
  await insertSession(db, {
    hash: hashSecret(code),
    tokenHash: hashSecret(token),
    signedIn: false,
    expiresAt,
  });
  return { code, expiresAt: isoTime(expiresAt) };
}

export async function signIn(db: Sql, code: string): Promise<SessionView> {
  const token = newSecret(SESSION_PREFIX);
  const expiresAt = Date.now() + SESSION_MS;
  const redeemed = await redeemSignInCode(db, hashSecret(code), { hash: hashSecret(token), expiresAt });
  if (!redeemed) throw new UserError('unauthorized', 'This sign-in link is used or has expired.');
  return { token, expiresAt: isoTime(expiresAt) };
}

export async function signOut(db: Sql, secret: string): Promise<void> {
  await deleteSession(db, hashSecret(secret));
}

export const isSession = (secret: string): boolean => secret.startsWith(`${SESSION_PREFIX}_`);

export async function tokenHashOfSession(db: Sql, secret: string): Promise<string> {
  const session = await findSession(db, hashSecret(secret));
  if (session?.signedIn && session.expiresAt > Date.now()) return session.tokenHash;
  throw new UserError('unauthorized', 'The session has ended. Sign in again.');
}
