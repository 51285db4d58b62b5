import { migrate } from '@landq/database';
import { hashSecret, insertSignIn, migrations } from '@landq/storage';
import { freshDatabase } from '@landq/testing';
import { createAuthenticator } from './authenticate';
import { approveLogin, createCodeFor, createSignInCode, signIn, signOut } from './sessions';
import { createToken, revokeToken } from './tokens';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

let store;
let db;
let authenticate;
beforeAll(async () => {
  ({ db } = store = await freshDatabase());
  await migrate(db, migrations);
  const config = {
    queues: { web: {}, api: {} },
    signIn: { type: 'gitea', url: 'https://git.example.com', recheck: DAY },
  };
  authenticate = await createAuthenticator({ db, config, settings: { token: 'own' } });
});
afterAll(() => store.drop());
afterEach(() => jest.restoreAllMocks());

let count = 0;
const newToken = (role, days) => createToken(db, { name: `token-${++count}`, role, days }, 'admin');
const sessionOf = async (token) => (await signIn(db, (await createSignInCode(db, token)).code)).token;
const advanceClock = (ms) => jest.spyOn(Date, 'now').mockReturnValue(Date.now() + ms);
const mayAct = (...args) =>
  authenticate(...args).then(
    () => true,
    (error) => (error.code === 'forbidden' ? false : Promise.reject(error)),
  );

test.each([
  ['read', ['read']],
  ['submit', ['read', 'submit']],
  ['ci', ['read', 'ci']],
  ['admin', ['read', 'submit', 'ci', 'admin']],
])('a %s token may do what needs %j', async (role, expected) => {
  const { token } = await newToken(role);
  const allowed = [];
  for (const needed of ['read', 'submit', 'ci', 'admin'])
    if (await mayAct(token, needed, ['web'])) allowed.push(needed);
  expect(allowed).toEqual(expected);
});

test("a person's role holds in one queue, and what belongs to no queue needs it in all", async () => {
  const now = Date.now();
  const id = hashSecret('alice');
  const times = { checkedAt: now, triedAt: now, expiresAt: now + DAY };
  await insertSignIn(db, { id, name: 'alice', roles: { web: 'admin' }, sealedGrant: '', ...times });
  const { token } = await signIn(db, (await createCodeFor(db, id)).code);

  expect(await mayAct(token, 'admin', ['web'])).toBe(true);
  expect(await mayAct(token, 'admin')).toBe(false);
  await expect(authenticate(token, 'read', ['api'])).rejects.toThrow('alice has no role in the queue api');
  expect(await mayAct(token, 'read', ['constructor'])).toBe(false);
});

test('a token ends when it expires or is revoked, and so do its sessions', async () => {
  const [brief, revoked] = [await newToken('read', 1), await newToken('read')];
  const [ofBrief, ofRevoked] = [await sessionOf(brief.token), await sessionOf(revoked.token)];
  expect(await authenticate(ofRevoked, 'read')).toEqual({ name: revoked.name, role: 'read' });

  await revokeToken(db, revoked.name);
  advanceClock(DAY);
  for (const secret of [brief.token, ofBrief])
    await expect(authenticate(secret, 'read')).rejects.toThrow('expired at');
  for (const secret of [revoked.token, ofRevoked])
    await expect(authenticate(secret, 'read')).rejects.toThrow('not valid');
});

test('a sign-in code is no token, works once, and lasts ten minutes', async () => {
  const [{ code }, late] = [await createSignInCode(db, 'own'), await createSignInCode(db, 'own')];
  await expect(authenticate(code, 'read')).rejects.toThrow('not valid');
  const { token } = await signIn(db, code);
  await expect(signIn(db, code)).rejects.toThrow('used or has expired');
  await signOut(db, token);
  await expect(authenticate(token, 'read')).rejects.toThrow('session has ended');
  advanceClock(11 * MINUTE);
  await expect(signIn(db, late.code)).rejects.toThrow('used or has expired');
});

test("an approved login ends with the approver's session", async () => {
  const approver = await sessionOf('own');
  advanceClock(6 * DAY);
  await approveLogin(db, approver, hashSecret('lqs_login'));
  expect(await authenticate('lqs_login', 'admin')).toEqual({ name: 'admin', role: 'admin' });
  advanceClock(2 * DAY);
  await expect(authenticate('lqs_login', 'read')).rejects.toThrow('session has ended');
});
