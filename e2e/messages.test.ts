import { waitFor } from '@landq/testing';
import { story } from './support';

test(
  'repeated polls of a running build collapse, and its final status arrives',
  story({ queue: { build: { external: true } } }, async (world) => {
    const a = await world.land('a');
    const { id } = await world.ci.running(a);
    const signals = async () =>
      (await world.intentIds('speculate')).filter((intent) => intent.includes('signal'));

    await world.api.report(id, { status: 'running' });
    await world.quiet();
    // The first has been consumed by now, and still deduplicates the others.
    for (let poll = 0; poll < 5; poll++) await world.api.report(id, { status: 'running' });
    expect(await signals()).toEqual(['main/batch/1/build-signal/1/running']);

    await world.api.report(id, { status: 'passed' });
    expect(await world.outcomes(a)).toEqual(['landed']);
    expect(await signals()).toEqual([
      'main/batch/1/build-signal/1/running',
      'main/batch/1/build-signal/1/passed',
    ]);
  }),
);

test(
  'requests land with Redis emptied under them',
  story({ env: { LANDQ_SWEEP_MS: '100' }, separate: true }, async (world) => {
    await world.processes.get('speculate')?.stop();
    const a = await world.land('a');
    await world.until(a, 'to be batched', ({ status }) => status === 'speculating');
    await waitFor('the job to reach Redis, and be lost', async () =>
      (await world.emptyRedis()).some((key) => /speculate:m-/.test(key)),
    );

    world.ci.runFreely();
    await world.launch('speculate');
    expect(await world.outcomes(a)).toEqual(['landed']);
  }),
);
