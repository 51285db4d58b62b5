import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AccessClient, QueueClient } from '@landq/client';
import { listTables, tablesOf } from '@landq/database';
import { migrations } from '@landq/storage';
import { freshDatabase, waitFor } from '@landq/testing';
import { runCli, story } from './support';

const fileOf = (world) => join(world.folder, 'landq.backup');
const landq = (world, ...args) => runCli(args, world.envFor('up'));

async function backUp(world) {
  expect(await landq(world, 'backup', fileOf(world))).toMatchObject({ code: 0, stderr: '' });
}

async function makeToken({ api }, name) {
  const { token } = await new AccessClient(api.connection).createToken({ name, role: 'read' });
  return token;
}

const readWith = ({ api }, token) => new QueueClient({ ...api.connection, token }, 'main').read();

test(
  'a restore under a running landq keeps what was revoked, cancelled and paused since, and lands the rest once',
  story({}, async (world) => {
    const { db } = world.store;
    const [kept, revoked] = [await makeToken(world, 'kept'), await makeToken(world, 'revoked')];
    const [first, cancelled, last] = [
      await world.land('first'),
      await world.land('cancelled'),
      await world.land('last'),
    ];
    const build = await world.ci.running(first);
    await waitFor('its log', async () => (await world.api.log(build.id)).text);
    expect(tablesOf(migrations)).toEqual(
      expect.arrayContaining((await listTables(db)).filter((name) => name !== 'generation')),
    );
    await db.run('CREATE TABLE not_ours (n INT)');
    await backUp(world);
    expect(statSync(fileOf(world)).mode & 0o777).toBe(0o600);

    await world.ci.pass(first);
    await world.ended(first);
    await world.api.cancel(cancelled);
    await new AccessClient(world.api.connection).revokeToken('revoked');
    await world.api.pause('an incident');
    await world.land('late');

    const { stdout, stderr } = await landq(world, 'restore', fileOf(world));
    expect(stderr).toBe('');
    expect(stdout.split('\n').slice(1, -1)).toEqual([
      'These tokens stay revoked: revoked.',
      'main/2 (cancelled) stays cancelled.',
      'main/4 (late) came after the backup. Submit it again.',
      expect.stringMatching(/^main is paused, since the backup lacks a pause by admin \(an incident\)/),
    ]);
    await waitFor(
      'landq to start again',
      async () => (await readWith(world, kept)).pausedBy === 'landq restore',
    );
    await expect(readWith(world, revoked)).rejects.toThrow('not valid');
    expect((await world.api.log(build.id)).text).toMatch(/^testing/);
    expect(await listTables(db)).toContain('not_ours');

    world.ci.runFreely();
    await world.api.resume();
    expect(await world.outcomes(first, cancelled, last)).toEqual(['landed', 'cancelled', 'landed']);
    expect(await world.repo.log()).toEqual(['first', 'last']);
  }),
);

test(
  'a damaged backup changes nothing, and one that is restored elsewhere holds the queue and leaves the tokens out',
  story({}, async (world) => {
    await makeToken(world, 'deploys');
    const request = await world.land('change');
    await world.ci.running(request);
    await backUp(world);

    const whole = readFileSync(fileOf(world));
    const bad = join(world.folder, 'bad.backup');
    for (const bytes of [whole.subarray(0, -20), Buffer.from('-- MariaDB dump'), Buffer.alloc(0)]) {
      writeFileSync(bad, bytes);
      expect(await landq(world, 'restore', bad)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('bad.backup'),
      });
    }
    world.ci.runFreely();
    expect(await world.outcomes(request)).toEqual(['landed']);
    expect(world.log).not.toMatch(/restored/);

    const elsewhere = await freshDatabase();
    const restore = (...flags) =>
      runCli(['restore', fileOf(world), ...flags], { LANDQ_MYSQL_URL: elsewhere.mysqlUrl });
    try {
      expect((await restore()).stdout).toMatch(
        /left out.*: deploys\.[^]*main is paused[^]*Cancel main\/1 \(change\) if/,
      );
      expect(await elsewhere.db.rows('SELECT name FROM tokens')).toEqual([]);
      expect((await restore('--keep-tokens')).stdout).toMatch(/main is paused/);
      expect(await waitFor('its tokens', () => elsewhere.db.rows('SELECT name FROM tokens'))).toEqual([
        { name: 'deploys' },
      ]);
    } finally {
      await elsewhere.drop();
    }
  }),
);
