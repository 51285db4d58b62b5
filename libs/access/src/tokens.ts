import {
  type IssuedToken,
  isoTime,
  isoTimeOrNull,
  type NewToken,
  OWN_TOKEN_NAME,
  type Role,
  type TokenView,
} from '@landq/contracts';
import { type Sql, table } from '@landq/database';
import { UserError } from '@landq/faults';
import ms from 'ms';
import { hashOf, newSecret } from './secret';

interface TokenRow {
  name: string;
  hash: string;
  role: Role;
  createdBy: string;
  createdAt: number;
  expiresAt: number | null;
  lastUsedAt: number | null;
}
const tokens = table<TokenRow>('tokens', { key: ['name'] });

const tokenView = ({ name, role, createdBy, createdAt, expiresAt, lastUsedAt }: TokenRow): TokenView => ({
  name,
  role,
  createdBy,
  createdAt: isoTime(createdAt),
  expiresAt: isoTimeOrNull(expiresAt),
  lastUsedAt: isoTimeOrNull(lastUsedAt),
});

export async function createToken(
  sql: Sql,
  { name, role, days }: NewToken,
  by: string,
): Promise<IssuedToken> {
  const token = newSecret('lq');
  const now = Date.now();
  const stored = await sql.insertOnce(
    'INSERT INTO tokens (name, hash, role, created_by, created_at, expires_at) VALUES (?)',
    [[name, hashOf(token), role, by, now, days ? now + days * ms('1d') : null]],
  );
  if (!stored) {
    throw new UserError('wrong-state', `There is a token named ${name}. Revoke it, or choose another name.`);
  }
  return { ...tokenView(await tokens.get(sql, name)), token };
}

export async function listTokens(sql: Sql): Promise<TokenView[]> {
  return (await tokens.select(sql, 'ORDER BY name')).map(tokenView);
}

export async function revokeToken(sql: Sql, name: string): Promise<TokenView> {
  if (name === OWN_TOKEN_NAME) {
    throw new UserError(
      'wrong-state',
      "landq's own token is replaced, not revoked: change LANDQ_TOKEN, or delete the file `token` in the data folder, and restart.",
    );
  }
  const row = await tokens.find(sql, name);
  if (!row) throw new UserError('not-found', `There is no token named ${JSON.stringify(name)}.`);
  await sql.run('DELETE FROM tokens WHERE hash = ?', [row.hash]);
  return tokenView(row);
}

/** Finds the token with this hash, and notes that it was used. */
export async function presentToken(sql: Sql, hash: string): Promise<TokenRow> {
  const [row] = await tokens.select(sql, 'WHERE hash = ?', [hash]);
  if (!row) throw new UserError('unauthorized', 'The token is not valid.');
  const now = Date.now();
  if (row.expiresAt !== null && row.expiresAt <= now) {
    throw new UserError('unauthorized', `The token ${row.name} expired at ${isoTime(row.expiresAt)}.`);
  }
  if (now - (row.lastUsedAt ?? 0) > ms('1m')) await tokens.update(sql, row, { lastUsedAt: now });
  return row;
}
