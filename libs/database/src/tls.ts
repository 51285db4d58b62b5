import { readFileSync } from 'node:fs';
import { UserError } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import type { SslOptions } from 'mysql2';

const UNVERIFIED: SslOptions = { rejectUnauthorized: false };
const VERIFY_CA: SslOptions = { rejectUnauthorized: true };
const VERIFY_IDENTITY: SslOptions = { rejectUnauthorized: true, verifyIdentity: true };

/** MySQL's names for the modes, and PostgreSQL's, which hosting providers put in MySQL URLs too. */
const MODES = new Map<string, SslOptions | undefined>([
  ['disabled', undefined],
  ['disable', undefined],
  ['required', UNVERIFIED],
  ['require', UNVERIFIED],
  ['verify-ca', VERIFY_CA],
  ['verify-identity', VERIFY_IDENTITY],
  ['verify-full', VERIFY_IDENTITY],
]);

const refusal = (problem: string): UserError =>
  new UserError(
    'bad-setting',
    `LANDQ_MYSQL_URL ${problem}. For TLS, use ssl-mode=REQUIRED, VERIFY_CA or VERIFY_IDENTITY, and ssl-ca=FILE for a private authority.`,
  );

function readAuthority(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch (error) {
    throw refusal(`names an ssl-ca that cannot be read: ${messageOf(error)}`);
  }
}

/** Turns a URL's TLS options into mysql2's. mysql2 would ignore them and connect in plain text, so unknown ones are refused. */
export function connectionOptions(url: string): { uri: string; ssl?: SslOptions } {
  const parsed = new URL(url);
  let mode: string | undefined;
  let ca: Buffer | undefined;
  for (const [name, value] of [...parsed.searchParams]) {
    // `ssl` with a JSON object or a profile's name is mysql2's own option.
    if (!/ssl|tls/i.test(name) || (name === 'ssl' && !/^(true|\d+|)$/i.test(value))) continue;
    if (/^ssl[-_]?mode$/i.test(name)) mode = value.toLowerCase().replaceAll('_', '-');
    else if (/^ssl[-_]?(ca|rootcert)$/i.test(name)) ca = readAuthority(value);
    else throw refusal(`has the option ${name}, which landq does not know`);
    parsed.searchParams.delete(name);
  }

  if (mode === undefined && ca === undefined) return { uri: url };
  if (mode !== undefined && !MODES.has(mode))
    throw refusal(`has the ssl-mode "${mode}", which landq does not support`);
  const ssl = MODES.get(mode ?? 'verify-ca');
  // As in MySQL's own client, naming an authority means that it is checked.
  return { uri: parsed.href, ssl: ssl && { ...ssl, ...(ca && { ca, rejectUnauthorized: true }) } };
}
