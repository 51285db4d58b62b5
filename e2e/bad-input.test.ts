import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { runCli, story, TOKEN, World } from './support';

async function post(world, path, body, token = TOKEN) {
  const response = await fetch(`${world.api.connection.url}/v1/queues/${path}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}` },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
  const { error } = await response.json();
  return `${response.status} ${error?.code}: ${error?.message}`;
}

const nested = (depth) => (depth === 0 ? 1 : { in: nested(depth - 1) });

test(
  'a wrong call gets one clear message, and stores nothing',
  story({}, async (world) => {
    await world.repo.commit('a', { 'a.txt': '' });
    const submit = (body) => post(world, 'main/requests', body);

    expect(await post(world, 'mian/requests', { changes: ['a'] })).toBe(
      '404 unknown-queue: There is no queue named "mian". The queues are: main.',
    );
    expect(await post(world, 'main/requests', { changes: ['a'] }, 'wrong')).toMatch(/^401 unauthorized/);
    expect(await post(world, 'main/requests/9/cancel', '')).toBe(
      '404 not-found: There is no request main/9.',
    );
    expect(await post(world, 'main/requests/x/cancel', '')).toBe('400 invalid: n: must be a whole number');
    expect(await submit({ changes: ['a', 'nope'] })).toMatch(
      /^422 .*no branch, tag or commit "nope". Has it been pushed/,
    );
    expect(await submit({ changes: ['origin/a'] })).toMatch(/^422 .*Did you mean "a"/);
    expect(await submit({ changes: ['f'.repeat(40)] })).toMatch(/^422 unknown-change/);
    for (const ref of ['a~1', 'a*', 'a\0', 'a:main'])
      expect(await submit({ changes: [ref] })).toMatch(/^422/);
    expect(await submit({ changes: ['--upload-pack=false'] })).toMatch(/^400 .*looks like an option/);
    expect(await submit({ changes: [] })).toBe('400 invalid: changes: needs at least one change');
    expect(await submit({ changes: ['a'], stratgy: 'merge' })).toMatch(/^400 .*"stratgy"/);
    expect(await submit('{"changes": ')).toBe('400 invalid: The body is not valid JSON.');

    expect(await world.cli('land', 'nope')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^landq: The remote has no .*\n$/),
    });
    expect((await world.api.requests()).items).toEqual([]);
  }),
);

test(
  'each limit is refused at once and by name, and input at the limit is taken',
  story({}, async (world) => {
    world.ci.runFreely();
    await world.repo.commit('a', { 'a.txt': '' });
    const submit = (more) => post(world, 'main/requests', { changes: ['a'], ...more });
    const ofBytes = (bytes) => ({ k: 'x'.repeat(bytes - '{"k":""}'.length) });

    expect(await submit({ metadata: ofBytes(1024 * 1024) })).toBe(
      '413 too-large: The body is over the limit of 1 MiB.',
    );
    expect(await submit({ changes: Array(101).fill('a') })).toMatch(/^400 .*limit of 100 changes/);
    expect(await submit({ metadata: ofBytes(64 * 1024 + 1) })).toMatch(/^400 .*limit of 64 KiB/);
    expect(await submit({ metadata: nested(33) })).toMatch(/^400 .*limit of 32 levels/);
    const bottomless = `{"changes":["a"],"metadata":{"k":${'['.repeat(200_000)}${']'.repeat(200_000)}}}`;
    expect(await post(world, 'main/requests', bottomless)).toMatch(/^400 .*limit of 32 levels/);
    await expect(world.api.requests({ limit: 501 })).rejects.toThrow('over the limit of 500');

    await world.store.db.run('UPDATE queues SET in_flight = 10000');
    expect(await submit({})).toMatch(/^429 queue-full: .*10000 requests in flight/);
    await world.store.db.run('UPDATE queues SET in_flight = 0');

    const widest = await world.submit(Array(100).fill('a'), { metadata: ofBytes(64 * 1024) });
    const deepest = await world.land('b', undefined, { metadata: nested(32) });
    expect(await world.outcomes(widest, deepest)).toEqual(['landed', 'landed']);
    expect((await world.api.request(deepest)).metadata).toEqual(nested(32));
  }),
);

test(
  'an unreachable remote refuses new requests, holds those in flight, and loses none',
  story({}, async (world) => {
    const a = await world.land('a');
    await world.ci.running(a);
    renameSync(world.repo.remote, `${world.repo.remote}.away`);

    expect(await world.cli('land', 'a')).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/the remote .* cannot be read/),
    });
    await world.ci.pass(a);
    await world.waitingOn(a, /fault to pass: the remote .* cannot be read/);
    renameSync(`${world.repo.remote}.away`, world.repo.remote);

    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);

describe('starting', () => {
  let world;
  beforeAll(async () => (world = await World.create()).writeConfig());
  afterAll(() => world.destroy());
  const up = (args, env = {}) => runCli(['up', ...args], { ...world.envFor('up'), ...env });
  const refusal = (pattern, code = 2) => ({
    code,
    stdout: '',
    stderr: expect.stringMatching(new RegExp(`^landq: .*${pattern}.*\n$`)),
  });

  test('a wrong config', async () => {
    const file = join(world.folder, 'wrong.yaml');
    writeFileSync(file, 'queues:\n  main:\n    rep: x\n');
    expect(await up(['--config', file])).toEqual(
      refusal('wrong.yaml:3: queues.main.rep: .*did you mean "repo"'),
    );
  });

  test('a port in use', async () => {
    const holder = createServer().listen(0, '127.0.0.1');
    await once(holder, 'listening');
    const result = await up(['--port', String(holder.address().port)]);
    holder.close();
    expect(result).toEqual(refusal('the port is in use'));
  });

  test('an unknown app, a wrong setting, and a server that is away', async () => {
    expect(await up(['--only', 'gateway,speculat'])).toEqual(refusal('no app named "speculat"'));
    const joining = { LANDQ_URL: 'http://127.0.0.1:1', LANDQ_MYSQL_URL: '' };
    expect(await up(['--only', 'build'], joining)).toEqual(
      refusal('Set LANDQ_MYSQL_URL and LANDQ_REDIS_URL'),
    );
    expect(await up([], { LANDQ_REDIS_URL: 'localhost' })).toEqual(refusal('LANDQ_REDIS_URL must look like'));
    const away = join(world.folder, 'no.sock');
    expect(await up([], { LANDQ_REDIS_URL: away })).toEqual(refusal('Redis is not available', 3));
  });
});
