import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { waitFor } from '@landq/testing';
import { CHECK, type Play } from '../scene';

const CHECKS = { build: { checks: [CHECK] } };

/** Ways in which other merge queues have failed with outside CI. */
export function checks(play: Play): void {
  const jobs = {
    lint: { command: 'true' },
    linux: { checks: [CHECK] },
    mac: { checks: ['mac'], retries: 1 },
  };
  test(
    "a job may be the forge's checks: those of a build share a branch, and only the one that fails is repeated",
    play({ queue: { build: { jobs } } }, async (scene) => {
      const { world, stage } = scene;
      const running = (id: number, ...names: string[]) =>
        waitFor(`${names} to run in build ${id}`, async () => {
          const build = await world.api.build(id);
          return (
            names.every((name) => build.jobs.some((job) => job.name === name && job.status === 'running')) &&
            build
          );
        });
      const id = await scene.land(await scene.open('a'));
      const first = await running(1, 'linux', 'mac');
      expect(await world.repo.onRemote('for-each-ref', '--format=%(refname)', 'refs/heads/landq')).toBe(
        first.ref,
      );

      await stage.check(String(first.headSha), 'mac', 'failed');
      const second = await running(2, 'linux', 'mac');
      expect(second.headSha).not.toBe(first.headSha);
      await stage.check(String(first.headSha), CHECK, 'passed');
      await stage.check(String(second.headSha), 'mac', 'passed');
      const { receipt } = await world.ended(id);
      expect(receipt?.jobs.map(({ name, build }) => `${name} ${build}`)).toEqual([
        'lint 1',
        'linux 1',
        'mac 2',
      ]);
      await waitFor(
        'the branches to go',
        async () => !(await world.repo.onRemote('for-each-ref', 'refs/heads/landq')),
      );
    }),
  );

  test(
    'a skipped check passes only by a setting, and [skip ci] does not keep CI from the candidate',
    play(
      { queue: { build: { checks: [CHECK, 'docs'] } }, forge: { allowSkipped: ['docs'] } },
      async (scene) => {
        const { world, stage } = scene;
        async function build(id: string, state: 'passed' | 'skipped'): Promise<string> {
          const { headSha, targetSha } = await world.ci.running(id);
          expect(await world.repo.onRemote('log', '--format=%B', `${targetSha}..${headSha}`)).not.toMatch(
            /\[(skip ci|ci skip)\]/i,
          );
          await stage.check(String(headSha), 'docs', 'skipped');
          await scene.ci(id, state);
          return String(headSha);
        }
        const message = 'tidy [skip ci]\n\n[CI SKIP]';
        const [first, second, third] = [
          await scene.open('a', undefined, { message }),
          await scene.open('b', undefined, { message }),
          await scene.open('c'),
        ];

        const a = await scene.land(first);
        const tested = await build(a, 'passed');
        expect(await world.ended(a)).toMatchObject({ status: 'landed', landedSha: tested });

        // A rebase keeps its commits' messages, so CI is given a stand-in with the same tree.
        const b = await world.submit(`#${second}`, { strategy: 'rebase' });
        await build(b, 'passed');
        expect(await world.outcomes(b)).toEqual(['landed']);
        expect((await world.repo.log()).at(-1)).toBe('tidy [skip ci]');

        const c = await scene.land(third);
        await build(c, 'skipped');
        await stage.check(String((await world.ci.running(null)).headSha), 'docs', 'skipped');
        await scene.ci(null, 'passed');
        await build(c, 'skipped');
        expect((await world.ended(c)).reason).toMatchObject({
          kind: 'build-failed',
          message: expect.stringContaining(`"${CHECK}" was skipped`),
        });
        await waitFor(
          'the candidate branches to go',
          async () => !(await world.repo.onRemote('for-each-ref', 'refs/heads/landq')),
        );
      },
    ),
  );

  test(
    'a check that never starts has a short deadline, which names it and the branch, and nobody is blamed',
    play({ queue: { build: { checks: [CHECK], startTimeout: '1s' } } }, async (scene) => {
      const pull = await scene.open('a');
      const a = await scene.land(pull);

      await scene.reply(pull, /the check "ci\/test" did not start on landq\/main\/\d+ within 1 second/);

      expect(await scene.world.repo.log()).toEqual([]);
      await scene.stage.say(pull, '/land cancel');
      expect(await scene.world.outcomes(a)).toEqual(['cancelled']);
    }),
  );

  test(
    'lost, late and repeated webhooks change nothing, and old commands stay spent',
    play({ queue: CHECKS }, async (scene) => {
      const { world, stage } = scene;
      const [first, second, third] = [await scene.open('a'), await scene.open('b'), await scene.open('c')];
      const a = await scene.land(first);
      const { headSha } = await scene.ci(a, 'passed');
      expect(await world.outcomes(a)).toEqual(['landed']);

      const commands: number[] = [];
      const b = await scene.submitting(async () => commands.push(await stage.say(second, '/land')));
      const fail = () => scene.ci(b, 'failed', 'expected 1, got ```2``` @everyone');
      await fail();
      const c = await scene.submitting(async () => commands.push(await stage.say(third, '/land')));
      await stage.say(third, '/land cancel');
      await world.ended(c);
      await waitFor('the bare target to pass', async () => {
        for (const build of (await world.api.builds({ status: 'running' })).items)
          if (build.requests.length === 0) await stage.check(String(build.headSha), CHECK, 'passed');
        return (await world.api.request(b)).waitingOn?.includes('second try');
      });
      await fail();
      expect(await world.outcomes(b, c)).toEqual(['rejected: build-failed', 'cancelled']);

      const reply = await scene.notice(
        second,
        /did not land[^]*````text\n.*"ci\/test" failed.*\nexpected 1, got ```2``` @everyone\n(.*error.*\n)?````\n/,
      );
      await world.repo.git(
        'fetch',
        '--quiet',
        'origin',
        String(/git fetch origin (\S+) && git checkout FETCH_HEAD/.exec(reply)?.[1]),
      );
      expect(await world.repo.git('rev-parse', 'FETCH_HEAD')).toBe((await world.ci.builds())[1]?.headSha);

      const id = randomUUID();
      for (const delivery of [{ id }, { id }, {}]) {
        expect(
          await scene.deliver('status', { sha: headSha, context: CHECK, state: 'success' }, delivery),
        ).toBe(202);
      }
      for (const comment of commands) {
        await stage.edit(comment, '/land\n\nPlease.');
        await scene.deliver('issue_comment', { action: 'created', comment: { id: comment, body: '/land' } });
      }
      await world.quiet();

      expect((await scene.requests()).map(({ status }) => status)).toEqual([
        'landed',
        'rejected',
        'cancelled',
      ]);
      expect(await world.repo.log()).toEqual([`a (#${first})`]);
    }),
  );
}
