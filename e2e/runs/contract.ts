import { describe, expect, test } from '@jest/globals';
import { waitFor } from '@landq/testing';
import { GitHubStage } from '../forge/github/stage';
import { playsOn, type Scene } from '../forge/scene';
import type { Kind, Run, RunAddress } from './kinds';

// Every runner must do the same for both owners of runs.

const play = playsOn(GitHubStage.create);

type Section = Record<string, unknown>;

interface Owner {
  path: string;
  prefix: string;
  queue(ci: Section): Section;
  /** Returns a function that makes the run obsolete. */
  askForRun(scene: Scene, name: string): Promise<() => Promise<unknown>>;
  afterPass(scene: Scene): Promise<void>;
  afterFailure(scene: Scene): Promise<void>;
}

const OWNERS: Record<string, Owner> = {
  build: {
    path: '/builds',
    prefix: '',
    queue: (ci) => ({ build: ci, buildBudget: 1 }),
    async askForRun({ world }, name) {
      const request = await world.land(name);
      return () => world.api.cancel(request);
    },
    afterPass: async ({ world }) => expect(await world.outcomes('main/1')).toEqual(['landed']),
    afterFailure: async ({ world }) =>
      expect(await world.outcomes('main/2')).toEqual(['rejected: build-failed']),
  },
  validation: {
    path: '/validations',
    prefix: 'verify-',
    queue: (ci) => ({ verify: { ...ci, pollInterval: '100ms' } }),
    async askForRun({ world }, name) {
      const before = await world.repo.tip();
      // The first commit is validated without being asked for.
      if (name !== 'first') await world.repo.commit('main', { [`${name}.txt`]: name });
      return () => world.repo.onRemote('update-ref', 'refs/heads/main', before);
    },
    afterPass: async ({ world }) =>
      expect(await world.api.call('/green')).toEqual({ sha: await world.repo.tip() }),
    async afterFailure({ world }) {
      const [newest] = (await world.api.call<{ items: unknown[] }>('/verdicts')).items;
      const sha = await world.repo.tip();
      expect(newest).toMatchObject({ sha, verdict: 'red', culprit: { sha } });
    },
  },
};

function defineContract(kind: Kind, owner: Owner): void {
  async function start(scene: Scene, settings: Section) {
    const { world } = scene;
    const queue = {
      ...world.options.queue,
      pollInterval: '100ms',
      ...owner.queue({ ...kind.config(scene), ...settings }),
    };
    world.options = { ...world.options, queue, env: { ...world.options.env, ...kind.env?.() } };
    await world.start();

    const addressOf = (n: number): RunAddress => ({
      path: `${owner.path}/${n}`,
      name: `${owner.prefix}${n}`,
    });
    const reaches = (n: number, status: string): Promise<Run> =>
      waitFor(`run ${n} to be ${status}`, async () => {
        const run = await world.api.call<Run>(addressOf(n).path);
        return run.status.match(status) !== null && run;
      });
    return {
      reaches,
      async begin(n: number) {
        const run = await reaches(n, 'running');
        await kind.begin(scene, run, addressOf(n));
        return run;
      },
      finish: (run: Run, status: 'passed' | 'failed') => kind.finish(scene, run, addressOf(run.id), status),
    };
  }

  test(
    'passes, fails after a rerun of its own, stops when it is obsolete, and leaves no branch',
    play({ unstarted: true }, async (scene) => {
      const { repo } = scene.world;
      const { begin, finish, reaches } = await start(scene, { retries: 1 });

      await owner.askForRun(scene, 'first');
      const good = await begin(1);
      expect(good.scopes).toEqual(['*']);
      if (good.ref) expect(await repo.onRemote('rev-parse', good.ref)).toBe(good.headSha);
      await finish(good, 'passed');
      await reaches(1, 'passed');
      await owner.afterPass(scene);

      await owner.askForRun(scene, 'bad');
      await finish(await begin(2), 'failed');
      await reaches(2, 'failed');
      // The rerun must wait for a result of its own, although CI has already failed the same content.
      const rerun = await begin(3);
      if (rerun.ref) expect(await repo.files(rerun.headSha)).toContain('bad.txt');
      await finish(rerun, 'failed');
      await reaches(3, 'failed');
      // Nobody is blamed until what lies beneath has passed, and the second try and its rerun have failed.
      await finish(await begin(4), 'passed');
      for (const n of [5, 6]) await finish(await begin(n), 'failed');
      await reaches(6, 'failed');
      await owner.afterFailure(scene);
      const next = 7;

      const makeObsolete = await owner.askForRun(scene, 'obsolete');
      const obsolete = await begin(next);
      await makeObsolete();
      if (!kind.canBeStopped) {
        await reaches(next, 'stopping');
        await finish(obsolete, 'passed');
      }
      await reaches(next, 'cancelled');

      expect(await repo.log()).not.toContain('obsolete');
      await waitFor(
        'the branches to be removed',
        async () => !(await repo.onRemote('for-each-ref', 'refs/heads/landq')),
      );
    }),
  );

  test(
    'gives up on CI that does not finish in time, and says so',
    play({ unstarted: true }, async (scene) => {
      const { reaches } = await start(scene, { timeout: '1s' });
      const makeObsolete = await owner.askForRun(scene, 'first');

      // A command that is too slow has failed. Silence from another system gives no verdict.
      const givesNoVerdict = !kind.canBeStopped;
      expect(await reaches(1, 'timed-out|lost')).toMatchObject({
        status: givesNoVerdict ? 'lost' : 'timed-out',
        detail: expect.stringContaining('1 second'),
      });
      await makeObsolete();
    }),
  );
}

export function describeRunner(name: string, kind: Kind): void {
  for (const [ownerName, owner] of Object.entries(OWNERS))
    describe(`the runner "${name}", for a ${ownerName}`, () => defineContract(kind, owner));
}
