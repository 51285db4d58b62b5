import { jobLabel } from '@landq/contracts';
import { waitFor } from '@landq/testing';
import { jobStory } from './support';

test(
  'stats name the jobs that set the wait, and the replay plays jobs and splits the slowest',
  jobStory(
    { jobs: { lint: {}, test: { each: 'scope' }, e2e: { scopes: ['web'], needs: ['test'] } } },
    async (world, jobs) => {
      jobs.hold('test:web');
      const id = await world.land('ui', { 'ui/button': '' });
      await waitFor('the held job to be by far the longest', async () => {
        const all = (await world.api.buildsFor(id))[0]?.jobs ?? [];
        const ended = all.filter(({ endedAt }) => endedAt);
        const held = all.find(({ scope }) => scope === 'web');
        const longest = Math.max(...ended.map((job) => Date.parse(job.endedAt) - Date.parse(job.startedAt)));
        return ended.length === 2 && Date.now() - Date.parse(held.startedAt) > 1_000 + 4 * longest;
      });
      jobs.release('test:web');
      await world.ended(id);

      const sec = Object.fromEntries(
        (await world.api.build(1)).jobs.map((job) => [
          jobLabel(job),
          (Date.parse(job.endedAt) - Date.parse(job.startedAt)) / 1000,
        ]),
      );
      const { slowestJobs } = await world.api.stats();
      expect(slowestJobs.map((job) => [jobLabel(job), job.heldUpSec])).toEqual([
        ['test (web)', sec['test (web)']],
        ['e2e', sec.e2e],
      ]);

      const { real, scenarios } = await world.api.replay({ period: '1h', budget: 1 });
      const named = Object.fromEntries(scenarios.map((scenario) => [scenario.name, scenario]));
      expect(named['Present settings'].p50Sec).toBeCloseTo(sec['test (web)'] + sec.e2e);
      expect(named['Present settings'].ciSec).toBeCloseTo(real.ciSec);
      expect(named['1 slot'].p50Sec).toBeCloseTo(real.ciSec);
      expect(named['test in 2 even shards'].p50Sec).toBeCloseTo(sec['test (web)'] / 2 + sec.e2e);

      // A rejection, with a job that never started, and a flake are replayed too.
      await world.ended(await world.land('bad', { 'web/BAD-test': '' }));
      jobs.flakeOnce('test:docs');
      expect(await world.outcomes(await world.land('top', { top: '' }))).toEqual(['landed']);
      const later = await world.api.replay({ period: '1h' });
      expect([later.requests, later.leftOut]).toEqual([3, 0]);
      const noFlakes = later.scenarios.find(({ name }) => name === 'No flakes');
      expect(noFlakes.ciSec).toBeLessThan(later.scenarios[0].ciSec);
      expect((await world.cli('stats', '--replay')).stdout).toMatch(
        /Jobs that set the wait\n +test \(web\) +held up[^]*test in 2 even shards/,
      );
    },
  ),
);
