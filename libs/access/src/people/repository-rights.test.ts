import { once } from 'node:events';
import { createServer } from 'node:http';
import { UserError } from '@landq/faults';
import { personOnForge } from './repository-rights';

const rights = (level, isPrivate = true) => ({
  private: isPrivate,
  permissions: { admin: level === 'admin', push: level !== 'pull', pull: true },
});

/** By OWNER/NAME: the body of a reply, or a status and a message. */
let replies;
/** These replace the next replies, one each. */
let troubles = [];
let url;
const forge = createServer((request, response) => {
  const usual = request.url.endsWith('/user') ? { login: 'octo' } : replies[request.url.split('/repos/')[1]];
  const reply = troubles.shift() ?? usual;
  const [status, message] = Array.isArray(reply) ? reply : [reply ? 200 : 404, 'Not Found'];
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify(status === 200 ? reply : { message }));
});
beforeAll(async () => {
  await once(forge.listen(0, '127.0.0.1'), 'listening');
  url = `http://127.0.0.1:${forge.address().port}`;
});
afterAll(() => forge.close().closeAllConnections());

function personOn(signIn, repositories, queues = { main: { repo: `${url}/acme/shop.git` } }) {
  replies = repositories;
  return personOnForge({ config: { ...signIn, url } }, { accessToken: 'token' }, { queues });
}

test.each([
  ['admin', 'github', rights('admin')],
  ['submit', 'github', rights('push', false)],
  ['read', 'github', rights('pull')],
  ['read', 'gitea', rights('pull', false)],
])('the role is %s on %s with %j', async (role, type, repository) => {
  expect(await personOn({ type }, { 'acme/shop': repository })).toEqual({
    name: 'octo',
    roles: { main: role },
  });
});

test.each([
  ['can only read a public repository', rights('pull', false)],
  ['is refused', [403, 'Forbidden']],
  ['cannot see the repository', undefined],
])('a person on GitHub who %s has no role', (_, repository) =>
  expect(personOn({ type: 'github' }, { 'acme/shop': repository })).rejects.toThrow(
    'octo has no access on GitHub',
  ),
);

test("each queue takes its own repository's rights, or signIn.repo's if it is hosted elsewhere", async () => {
  const queues = {
    shop: { repo: 'git@127.0.0.1:acme/shop.git' },
    release: { repo: '/srv/mirror', forge: { url, repo: 'acme/shop' } },
    secret: { repo: `${url}/acme/secret` },
    elsewhere: { repo: 'https://git.example.com/acme/shop.git' },
  };
  const repositories = { 'acme/shop': rights('admin'), 'acme/team': rights('pull') };
  const { roles } = await personOn({ type: 'github', repo: 'acme/team' }, repositories, queues);
  expect(roles).toEqual({ shop: 'admin', release: 'admin', elsewhere: 'read' });
});

test.each([
  [[401, 'Bad credentials'], true],
  [[403, 'API rate limit exceeded'], false],
  [[429, ''], false],
  [[502, ''], false],
])('whether the reply %j ends the sign-in is %s', async (reply, ends) => {
  const error = await personOn({ type: 'github' }, { 'acme/shop': reply }).catch((thrown) => thrown);
  expect([error instanceof Error, error instanceof UserError]).toEqual([true, ends]);
});

const LOST = [404, 'no Route matched'];
test.each([
  ['the account', [LOST], 'the grace'],
  ['the repository', [undefined, LOST], 'submit'],
  ['all but the first call', [undefined, LOST, LOST, LOST, LOST], 'the grace'],
  ['an account that is barred', [[403, 'Sorry. Your account was suspended']], 'the end'],
])('a refusal of %s', async (_, given, expected) => {
  troubles = given;
  const result = await personOn({ type: 'github' }, { 'acme/shop': rights('push') }).then(
    ({ roles }) => roles.main,
    (error) => (error instanceof UserError ? 'the end' : 'the grace'),
  );
  troubles = [];
  expect(result).toBe(expected);
});
