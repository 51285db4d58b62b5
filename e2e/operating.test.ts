import { waitFor } from '@landq/testing';
import { story, TOKEN } from './support';

test(
  'after a restore with the workers running, a request that gets an old number lands its own change',
  story({}, async (world) => {
    const { db } = world.store;
    const tables = (await db.rows('SHOW TABLES')).map((row) => Object.values(row)[0]);
    const backup = await Promise.all(tables.map((table) => db.rows('SELECT * FROM ??', [table])));

    const x = await world.land('x');
    const build = await world.ci.running(x);
    await world.api.cancel(x);
    await world.ci.ended(build.id);
    await world.quiet();
    await db.transaction(async (tx) => {
      for (const [at, table] of tables.entries()) {
        await tx.run('DELETE FROM ??', [table]);
        for (const row of backup[at]) await tx.run('INSERT INTO ?? SET ?', [table, row]);
      }
    });

    world.ci.runFreely();
    const y = await world.land('y');
    expect([y, await world.outcomes(y)]).toEqual([x, ['landed']]);
    expect(await world.repo.files()).toEqual(['README', 'y.txt']);
  }),
);

test(
  "an idle queue's tip follows a direct push, and its metrics count the requests that have ended",
  story({ queue: { pollInterval: '100ms' } }, async (world) => {
    world.ci.runFreely();
    await world.outcomes(await world.land('a'), await world.land('bad', { BAD: '' }));
    await world.quiet();

    const pushed = await world.repo.commit('main', { 'direct.txt': '' });
    await waitFor('the tip to follow', async () => (await world.api.read()).tip === pushed);

    const response = await fetch(`${world.api.connection.url}/metrics`, {
      headers: { authorization: `Bearer ${TOKEN}` },
    });
    expect((await response.text()).match(/^landq_requests\{.*/gm)).toEqual([
      'landq_requests{queue="main",status="landed"} 1',
      'landq_requests{queue="main",status="rejected"} 1',
    ]);
  }),
);
