import { freshDatabase } from '@landq/testing';
import { openDatabase } from './database';
import { connectionOptions } from './tls';

const URL = 'mysql://me:s3cret@db.example.com/landq';

test.each([
  ['ssl-mode=REQUIRED', { rejectUnauthorized: false }],
  ['sslmode=require', { rejectUnauthorized: false }],
  ['sslMode=VERIFY_IDENTITY', { rejectUnauthorized: true, verifyIdentity: true }],
  [`ssl-mode=REQUIRED&ssl-ca=${__filename}`, { rejectUnauthorized: true, ca: expect.anything() }],
  ['ssl-mode=DISABLED', undefined],
])('?%s is obeyed', (query, ssl) => expect(connectionOptions(`${URL}?${query}`)).toEqual({ uri: URL, ssl }));

test.each([
  ['useSSL=true', 'has the option useSSL'],
  ['tls=true', 'has the option tls'],
  ['ssl=true', 'has the option ssl'],
  ['ssl-mode=PREFERRED', 'has the ssl-mode "preferred"'],
  ['ssl-ca=/no/such/file', 'an ssl-ca that cannot be read'],
])('?%s is refused', (query, message) => {
  expect(() => connectionOptions(`${URL}?${query}`)).toThrow(message);
});

test('with TLS required, no connection is in plain text', async () => {
  const store = await freshDatabase();
  const url = `${store.mysqlUrl}${store.mysqlUrl.includes('?') ? '&' : '?'}ssl-mode=REQUIRED`;
  // MySQL makes itself a certificate, and MariaDB 10 does not.
  const outcome = await openDatabase(url).then(
    async (db) => (await db.rows("SHOW STATUS LIKE 'Ssl_version'").finally(db.close))[0].Value,
    ({ message }) => message,
  );
  await store.drop();
  expect(outcome).toMatch(/^TLS|Server does not support secure connection/);
});
