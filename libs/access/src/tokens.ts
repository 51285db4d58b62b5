import {
  isoTime,
  isoTimeOrNull,
  type IssuedToken,
  type NewToken,
  OWN_TOKEN_NAME,
  type TokenView,
} from '@landq/contracts';
import type { Sql } from '@landq/database';
import { UserError } from '@landq/faults';
import {
  deleteToken,
  findTokenByHash,
  findTokenByName,
  hashSecret,
  insertToken,
  listTokenRows,
  markTokenUsed,
  newSecret,
  type TokenRow,
} from '@landq/storage';
import ms from 'ms';

const tokenView = ({
  name,
  role,
  queues,
  createdBy,
  createdAt,
  expiresAt,
  lastUsedAt,
}: TokenRow): TokenView => ({
  name,
  role,
  queues,
  createdBy,
  createdAt: isoTime(createdAt),
  expiresAt: isoTimeOrNull(expiresAt),
  lastUsedAt: isoTimeOrNull(lastUsedAt),
});

export async function createToken(
  db: Sql,
  { name, role, queues, days }: NewToken,
  by: string,
): Promise<IssuedToken> {
  const token = newSecret('lq');
  const now = Date.now();
  const expiresAt = days ? now + days * ms('1d') : null;
  const row = {
    name,
    hash: hashSecret(token),
    role,
    queues: queues ? [...new Set(queues)] : null,
    createdBy: by,
    createdAt: now,
    expiresAt,
    lastUsedAt: null,
  };
  if (!(await insertToken(db, row))) {
    throw new UserError('wrong-state', `There is a token named ${name}. Revoke it, or choose another name.`);
  }
  return { ...tokenView(row), token };
}

export async function listTokens(db: Sql): Promise<TokenView[]> {
  return (await listTokenRows(db)).map(tokenView);
}

export async function revokeToken(db: Sql, name: string): Promise<TokenView> {
  if (name === OWN_TOKEN_NAME) {
    throw new UserError(
      'wrong-state',
      "landq's own token is replaced, not revoked: change LANDQ_TOKEN, or delete the file `token` in the data folder, and restart.",
    );
  }
  const row = await findTokenByName(db, name);
  if (!row) throw new UserError('not-found', `There is no token named ${JSON.stringify(name)}.`);
  await deleteToken(db, row.hash);
  return tokenView(row);
}

/** Finds the token with this hash, and notes that it was used. */
export async function presentToken(db: Sql, hash: string): Promise<TokenRow> {
  const row = await findTokenByHash(db, hash);
  if (!row) throw new UserError('unauthorized', 'The token is not valid.');
  const now = Date.now();
  if (row.expiresAt !== null && row.expiresAt <= now) {
    throw new UserError('unauthorized', `The token ${row.name} expired at ${isoTime(row.expiresAt)}.`);
  }
  if (now - (row.lastUsedAt ?? 0) > ms('1m')) await markTokenUsed(db, row.name, now);
  return row;
}
