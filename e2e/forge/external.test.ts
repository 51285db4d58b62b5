import type { BuildReport, BuildView } from '@landq/contracts';
import { waitFor } from '@landq/testing';
import { story } from '../support';

test(
  'any CI builds the candidate branch and reports through the API',
  story({ queue: { pollInterval: '200ms', build: { external: true } } }, async (world) => {
    const { api, ci, repo } = world;
    const report = (build: BuildView, status: BuildReport['status'], url?: string) =>
      api.report(build.id, { status, url });
    const branches = () => repo.onRemote('for-each-ref', '--format=%(refname)', 'refs/heads/landq');
    const [a, b, c] = [await world.land('a'), await world.land('b'), await world.land('c')];

    const ofA = await ci.running(a);
    const ofB = await ci.running(b, { onTopOf: [a] });
    const ofC = await ci.running(c, { onTopOf: [a, b] });
    expect(ofB.ref).toBe(`refs/heads/landq/main/${ofB.id}`);
    expect(await repo.files(ofB.ref!)).toEqual(['README', 'a.txt', 'b.txt']);

    await report(ofA, 'passed');
    expect(await report(ofA, 'failed')).toMatchObject({ status: 'passed' });
    await report(ofB, 'failed', 'https://ci.example.com/2');
    expect(await world.outcomes(a)).toEqual(['landed']);
    expect(await repo.tip()).toBe(ofA.headSha);

    // An obsolete build keeps its slot until CI says that it has stopped, and the result that CI reports is ignored.
    await waitFor(
      'the obsolete build to be stopped',
      async () => (await api.build(ofC.id)).status === 'stopping',
    );
    expect(await report(ofC, 'passed')).toMatchObject({ status: 'cancelled' });
    await waitFor('both to end', async () => {
      for (const build of (await api.builds({ status: 'running,stopping' })).items)
        await (build.requests.includes(b)
          ? report(build, 'failed', 'https://ci.example.com/3')
          : report(build, 'passed'));
      const { inFlight, slotsInUse } = await api.read();
      return inFlight + slotsInUse === 0;
    });
    expect(await world.outcomes(b, c)).toEqual(['rejected: build-failed', 'landed']);
    expect((await api.request(b)).reason?.message).toContain('https://ci.example.com/3');
    expect(await repo.log()).toEqual(['a', 'c']);
    await waitFor('the branches to be removed', async () => (await branches()) === '');
  }),
);
