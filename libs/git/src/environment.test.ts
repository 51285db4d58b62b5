import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { TestRepo } from '@landq/testing';
import { Clone, git, Remote, withoutCredentials } from './index';

const original = { ...process.env };
let folder, repo, clone, server, url, heard;

beforeAll(async () => {
  // Like some real servers, it quotes the request in its refusal.
  server = createServer((request, response) => {
    heard.push(request.headers);
    const token = new URL(request.url, url).searchParams.get('private_token')?.replace(/\/.*/, '');
    response.writeHead(403, { 'content-type': 'text/plain' }).end(`${token} has expired\n`);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  url = `http://127.0.0.1:${server.address().port}/shop.git`;
});
afterAll(() => new Promise((resolve) => server.close(resolve)));

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'landq-git-'));
  repo = await TestRepo.create(folder);
  clone = new Clone(join(folder, 'clone.git'));
  heard = [];
});
afterEach(async () => {
  process.env = { ...original };
  await rm(folder, { recursive: true });
});

const remoteAt = (address, options = {}) => new Remote(address, clone, { timeoutMs: 60_000, ...options });

test("a clone has SHA-1 IDs and plain refs, whatever the user's git makes by default", async () => {
  const sha = await repo.tip();
  await writeFile(join(folder, 'config'), '[init]\ndefaultObjectFormat=sha256\ndefaultRefFormat=reftable\n');
  process.env.GIT_CONFIG_GLOBAL = join(folder, 'config');
  process.env.GIT_DEFAULT_HASH = 'sha256';
  process.env.GIT_DEFAULT_REF_FORMAT = 'reftable';

  await remoteAt(repo.remote).fetch([{ sha }]);
  expect(await clone.commitNamed(sha)).toBe(sha);
  expect(await git(['config', '--list', `--file=${clone.dir}/config`])).not.toMatch(/extensions/);
});

test("the user's GIT_CONFIG_COUNT settings are kept when landq adds its header", async () => {
  Object.assign(process.env, {
    GIT_CONFIG_COUNT: '2',
    GIT_CONFIG_KEY_0: `url.${url}.insteadOf`,
    GIT_CONFIG_VALUE_0: join(folder, 'alias'),
    GIT_CONFIG_KEY_1: 'http.extraHeader',
    GIT_CONFIG_VALUE_1: 'X-Team: shop',
  });
  const remote = remoteAt(join(folder, 'alias'), { authorization: async () => 'Bearer abc' });

  await expect(remote.defaultBranch()).rejects.toThrow(/403/);
  expect(heard[0]).toMatchObject({ 'x-team': 'shop', authorization: 'Bearer abc' });
});

test("no failure repeats a credential from the remote's URL, even if the server does", async () => {
  const sha = await repo.tip();
  await remoteAt(repo.remote).fetch([{ sha }]);
  const remote = remoteAt(`${url.replace('//', '//bot:hunter2@')}?private_token=hunter%33&v=1`);
  const messageOf = ({ message }) => message;

  for (const message of [
    await remote.refs(['refs/heads/main']).catch(messageOf),
    await remote.fetch([{ sha: 'f'.repeat(40) }]).catch(messageOf),
    await remote.push('refs/heads/main', sha).then(messageOf),
    await remote.deleteRefs(['refs/heads/main']).catch(messageOf),
  ]) {
    expect(message).toMatch(/has expired.*shop\.git.*403/);
    expect(message).not.toMatch(/hunter/);
  }
});

test.each([
  ["'https://example.com/a.git?private_token=s&b=c/': 403", "'https://example.com/a.git': 403"],
  ['https://token@example.com/a.git#s', 'https://example.com/a.git'],
  ['https://bot:p@ss@example.com/a.git', 'https://example.com/a.git'],
  ['https://bot:p/s?s@example.com/a.git', 'https://example.com/a.git'],
  ['https://example.com/a.git?token=s@s', 'https://example.com/a.git'],
  ['https://example.com:8443/@team/a.git', 'https://example.com:8443/@team/a.git'],
  ['git@example.com:a.git is gone. Is it?', 'git@example.com:a.git is gone. Is it?'],
])('%s is shown as %s', (text, shown) => {
  expect(withoutCredentials(text)).toBe(shown);
});
