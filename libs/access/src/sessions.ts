import { isoTime, type SessionView, type SignInCode } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { UserError } from '@landq/faults';
import {
  deleteExpiredSessions,
  deleteSession,
  findSession,
  hashSecret,
  insertSession,
  newSecret,
  redeemSignInCode,
  type SessionRow,
} from '@landq/storage';
import ms from 'ms';

const CODE_MS = ms('10m');
export const SESSION_MS = ms('7d');
const SESSION_PREFIX = 'lqs';

export const createSignInCode = (db: Sql, token: string): Promise<SignInCode> =>
  createCodeFor(db, hashSecret(token));

/** `tokenHash` is the hash of a token, or the ID of a person's sign-in. */
export async function createCodeFor(db: Sql, tokenHash: string): Promise<SignInCode> {
  await deleteExpiredSessions(db);
  const code = newSecret('lqc');
  const expiresAt = Date.now() + CODE_MS;
  await insertSession(db, {
    hash: hashSecret(code),
    tokenHash,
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

export async function presentSession(db: Sql, secret: string): Promise<SessionRow> {
  const session = await findSession(db, hashSecret(secret));
  if (session?.signedIn && session.expiresAt > Date.now()) return session;
  throw new UserError('unauthorized', 'The session has ended. Sign in again.');
}

/**
 * Gives the secret with this hash, which `landq login` has made, a session with the approver's rights. It lasts no
 * longer than the approver's own, so that sessions cannot be chained into lasting access.
 */
export async function approveLogin(db: Sql, approver: string, hash: string): Promise<void> {
  const { tokenHash, expiresAt } = isSession(approver)
    ? await presentSession(db, approver)
    : { tokenHash: hashSecret(approver), expiresAt: Date.now() + SESSION_MS };
  if (!(await insertSession(db, { hash, tokenHash, signedIn: true, expiresAt })))
    throw new UserError('wrong-state', 'This login has been approved already.');
}
