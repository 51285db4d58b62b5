import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { AccessClient, QueueClient, send } from '@landq/client';
import { openDatabase } from '@landq/database';
import { waitFor } from '@landq/testing';
import Ajv from 'ajv/dist/2020';
import { runCli, story, TOKEN } from '../support';

const refusal = (call) =>
  call.then(
    () => 'allowed',
    ({ status }) => status,
  );

/** What `landq up` prints when its output says that it is a terminal. */
async function upOnTerminal(world, ...flags) {
  const args = [
    '--import=data:text/javascript,process.stdout.isTTY=true',
    join(__dirname, '../../dist/landq.js'),
  ];
  const env = { ...process.env, ...world.envFor('up') };
  const up = spawn(process.execPath, [...args, 'up', '--only', 'gateway', ...flags], {
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const closed = once(up, 'close');
  let printed = '';
  up.stdout.on('data', (text) => (printed += text));
  await waitFor('landq to start', () => printed.includes('landq dashboard')).finally(() => up.kill());
  await closed;
  return printed;
}

const accessAs = (world, token) => new AccessClient({ ...world.api.connection, token });

async function holderOf(world, name, role, ...more) {
  const { stdout } = await world.cli('token', 'create', name, '--role', role, ...more);
  return new QueueClient({ ...world.api.connection, token: stdout.trim() }, 'main');
}

async function withDatabase(world, work) {
  const db = await openDatabase(world.store.mysqlUrl);
  return work(db).finally(db.close);
}

test(
  'each role does its own part and no more, and the history says who did what',
  story({ queue: { build: { external: true } } }, async (world) => {
    const [viewer, alice, bob, ci] = await Promise.all([
      holderOf(world, 'viewer', 'read'),
      holderOf(world, 'alice', 'submit'),
      holderOf(world, 'bob', 'submit'),
      holderOf(world, 'jenkins', 'ci'),
    ]);
    await world.repo.commit('a', { a: 'a' });

    await expect(viewer.submit({ changes: ['a'] })).rejects.toThrow(
      'The token viewer has the role read, and this needs submit or admin.',
    );
    expect(await refusal(ci.submit({ changes: ['a'] }))).toBe(403);
    const first = await alice.submit({ changes: ['a'] });
    expect(await refusal(viewer.cancel(first.id))).toBe(403);
    await bob.cancel(first.id);
    const { history } = await world.ended(first.id);
    expect([history[0].actor, history.at(-1).actor]).toEqual(['alice', 'bob']);

    const second = await alice.retry(first.id);
    const build = await world.ci.running(second.id);
    expect(await refusal(alice.report(build.id, { status: 'passed' }))).toBe(403);
    for (const client of [viewer, alice, ci]) {
      expect(await refusal(client.request(second.id))).toBe('allowed');
      expect(await refusal(client.pause())).toBe(403);
      expect(await refusal(new AccessClient(client.connection).tokens())).toBe(403);
    }
    await ci.report(build.id, { status: 'passed' });
    expect(await world.outcomes(second.id)).toEqual(['landed']);

    const stored = await withDatabase(world, (db) => db.rows('SELECT * FROM tokens'));
    expect(stored).toHaveLength(4);
    expect(JSON.stringify(stored) + world.log).not.toContain(alice.connection.token.slice(3));
    expect((await world.cli('token')).stdout).toMatch(/alice +submit +\S+ by admin +never +\d{4}-/);
  }),
);

test(
  'a token ends when revoked or expired, with its sessions and streams',
  story({}, async (world) => {
    const alice = await holderOf(world, 'alice', 'submit');
    const link = await runCli(['dashboard'], {
      LANDQ_URL: alice.connection.url,
      LANDQ_TOKEN: alice.connection.token,
    });
    const { token } = await accessAs(world, '').signIn(link.stdout.trim().split('#code=')[1]);
    expect(await accessAs(world, token).caller()).toEqual({ name: 'alice', role: 'submit' });
    const stream = await send(alice.connection, '/v1/queues/main/events');
    const cut = stream.text();

    expect((await world.cli('token', 'revoke', 'alice')).code).toBe(0);
    const again = await holderOf(world, 'alice', 'admin', '--days', '1');

    expect(await refusal(alice.read())).toBe(401);
    expect(await refusal(accessAs(world, token).caller())).toBe(401);
    expect(await refusal(again.read())).toBe('allowed');
    await withDatabase(world, (db) => db.run('UPDATE tokens SET expires_at = expires_at - 86400000'));
    await expect(again.read()).rejects.toThrow('The token alice expired at');

    const admin = accessAs(world, TOKEN);
    await expect(admin.createToken({ name: 'alice', role: 'read' })).rejects.toThrow(
      'There is a token named',
    );
    await expect(admin.createToken({ name: 'Admin', role: 'read' })).rejects.toThrow('is taken');
    await expect(admin.createToken({ name: 'a b', role: 'read' })).rejects.toThrow('name: must be up to 64');
    await expect(admin.revokeToken('nobody')).rejects.toThrow('There is no token named "nobody"');
    await expect(admin.revokeToken('admin')).rejects.toThrow('change LANDQ_TOKEN');
    expect(await cut).toMatch(/^retry/);
  }),
);

test(
  'a sign-in link holds no token, works once, and gives nothing that lasts',
  story({}, async (world) => {
    const { stdout } = await world.cli('dashboard');
    const code = /#code=(\S+)/.exec(stdout)[1];
    const [stranger, admin] = [accessAs(world, ''), accessAs(world, TOKEN)];
    expect(stdout + world.log).not.toContain(TOKEN);
    expect(await refusal(accessAs(world, code).caller())).toBe(401);

    const attempts = await Promise.allSettled([1, 2, 3].map(() => stranger.signIn(code)));
    const sessions = attempts.flatMap(({ value }) => value ?? []);
    expect(sessions).toHaveLength(1);
    const browser = accessAs(world, sessions[0].token);
    expect(await browser.caller()).toEqual({ name: 'admin', role: 'admin' });
    expect(await refusal(stranger.signIn(sessions[0].token))).toBe(401);
    expect(await refusal(browser.createToken({ name: 'kept', role: 'admin' }))).toBe(403);
    expect(await refusal(browser.signInCode())).toBe(403);
    await browser.signOut();
    expect(await refusal(browser.caller())).toBe(401);

    const late = await admin.signInCode();
    await withDatabase(world, (db) => db.run('UPDATE sessions SET expires_at = expires_at - 600001'));
    await expect(stranger.signIn(late.code)).rejects.toThrow('is used or has expired');
    await admin.signInCode();
    expect(await withDatabase(world, (db) => db.rows('SELECT * FROM sessions'))).toHaveLength(1);
  }),
);

test(
  'up prints a sign-in link to a terminal, unless told not to, and never to a log',
  story({}, async (world) => {
    expect(world.processes.get('up').stdout).toBe(
      `landq listening on ${world.api.connection.url}\nFor a link that signs in to the dashboard, run: landq dashboard\n`,
    );
    expect(await withDatabase(world, (db) => db.rows('SELECT * FROM sessions'))).toEqual([]);
    await world.stop();

    const [, code] = /#code=(\S+)/.exec(await upOnTerminal(world));
    expect(await upOnTerminal(world, '--no-link')).not.toContain('#code');
    await world.launch('up');
    expect(await accessAs(world, '').signIn(code)).toHaveProperty('token');
  }),
);

test(
  'the OpenAPI description tells who may call each route, and fits the real answers',
  story({}, async (world) => {
    world.ci.runFreely();
    await world.ended(await world.land('a'));
    const { url } = world.api.connection;
    const { paths, components } = await (await send(world.api.connection, '/openapi.json')).json();
    const operations = Object.entries(paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
    );
    const ajv = new Ajv({ strict: false, validateFormats: false });

    expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
    for (const { path, method, summary, description, security, responses, parameters = [] } of operations) {
      const inPath = parameters.filter((parameter) => parameter.in === 'path').map(({ name }) => `{${name}}`);
      expect([path, Boolean(summary), inPath]).toEqual([path, true, path.match(/\{\w+\}/g) ?? []]);
      expect(description).toMatch(security ? 'Needs no token' : 'Roles: ');

      const address = url + path.replace('{queue}', 'main').replace(/\{\w+\}/g, '1');
      if (!security)
        expect([path, (await fetch(address, { method: method.toUpperCase() })).status]).toEqual([path, 401]);
      if (method !== 'get' || !responses[200].content['application/json']) continue;
      const answer = await fetch(address, { headers: { authorization: `Bearer ${TOKEN}` } });
      const { schema } = (responses[answer.status] ?? responses.default).content['application/json'];
      ajv.validate({ ...schema, components }, await answer.json());
      expect([path, ajv.errors]).toEqual([path, null]);
    }
  }),
);
