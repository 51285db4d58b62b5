import { randomUUID } from 'node:crypto';
import { expect, test } from '@jest/globals';
import { waitFor } from '@landq/testing';
import { CHECK, type Play } from '../scene';

const CHECKS = { build: { checks: [CHECK] } };

/** Ways in which other merge queues have failed on a forge. */
export function fieldCases(play: Play): void {
  test(
    'a head is read afresh after a lost webhook, and a squashed pull request reads as merged or is closed with its commit',
    play({ forge: { allowForks: true } }, async (scene) => {
      const { world, stage } = scene;
      const own = await scene.open('a');
      const fork = await scene.open('b', undefined, { fork: true });
      const sha = await world.repo.commit('a', { 'a.txt': 'amended' }, { from: 'main' });
      await stage.pushed();

      const a = await scene.land(own);
      const b = await world.submit(`${stage.url}/${stage.name}/pulls/${fork}/files?diff=split`);
      expect((await world.api.request(b)).changes).toMatchObject([{ pull: { number: fork, fork: true } }]);
      await scene.reply(own, new RegExp(`In the queue.*${sha}[^]*on top of the target[^]*expected to land`));
      await scene.reply(fork, `is on top of \\w{12}, \`${a}\``);
      expect(await stage.ownStatuses(sha)).toContain('pending');
      world.ci.runFreely();

      expect(await world.outcomes(a, b)).toEqual(['landed', 'landed']);
      expect(await world.repo.log()).toEqual([`a (#${own})`, `b (#${fork})`]);
      expect(await world.repo.read('a.txt')).toBe('amended');
      for (const [pull, id] of [
        [own, a],
        [fork, b],
      ] as const) {
        expect((await scene.settled(pull)).state).toBe(stage.type === 'gitea' ? 'merged' : 'closed');
        await scene.reply(pull, `Landed[^]*${(await world.api.request(id)).landedSha}`);
      }
      expect((await stage.ownStatuses(sha)).at(-1)).toBe('success');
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
    'a stacked pull request is retargeted before its base is deleted, and a reused branch is kept',
    play({ forge: { deleteBranches: true } }, async (scene) => {
      const { world, stage } = scene;
      world.ci.runFreely();
      const lower = await scene.open('a', { 'a.txt': 'one' });
      const upper = await scene.open('b', { 'a.txt': 'two', 'b.txt': 'b' }, { base: 'a' });

      expect(await world.outcomes(await scene.land(lower))).toEqual(['landed']);
      await waitFor('the branch to be deleted', async () => !(await world.repo.has('a')));
      expect(await stage.pull(upper)).toMatchObject({ state: 'open', base: 'main' });

      // With the forge's worker away, the landing comes first and the branch's reuse before the clean-up.
      world.ci.hold();
      const b = await scene.land(upper);
      await world.ci.running(b);
      await world.stop();
      world.ci.runFreely();
      await world.launch('up', ['--only', 'gateway,batch,speculate,build,runway,merge-signal,conclude']);
      expect(await world.outcomes(b)).toEqual(['landed']);
      expect(await world.repo.onRemote('diff', 'main^', 'main', '--', 'a.txt')).toMatch(/-one[^]*\+two/);
      const reused = await world.repo.commit('b', { 'next.txt': 'next' }, { from: 'main' });
      await stage.pushed();
      await world.launch('forge');
      await scene.reply(upper, /Landed/);
      await world.quiet();

      expect(await world.repo.tip('b')).toBe(reused);
      expect((await stage.pull(upper)).state).toBe('open');
    }),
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
      await scene.ci(b, 'failed', 'expected 1, got ```2``` @everyone');
      const c = await scene.submitting(async () => commands.push(await stage.say(third, '/land')));
      await stage.say(third, '/land cancel');
      expect(await world.outcomes(b, c)).toEqual(['rejected: build-failed', 'cancelled']);

      const reply = await scene.reply(
        second,
        /Rejected[^]*````text\n.*"ci\/test" failed.*\nexpected 1, got ```2``` @everyone\n(.*error.*\n)?````\n/,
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

  test(
    "a request waits for approvals and checks, never for landq's own status, and is judged again at its landing",
    play({}, async (scene) => {
      const { world, stage } = scene;
      await stage.protect({ approvals: 1, checks: ['landq', 'lint'] });
      const lower = await scene.open('a');
      const upper = await scene.open('b', undefined, { base: 'a' });
      const shaOf = async (pull: number): Promise<string> => (await stage.pull(pull)).sha;
      await stage.review(lower, 'mallory');
      await stage.review(upper, 'bob');
      await stage.check(await shaOf(upper), 'lint', 'passed');

      const [a, b] = [await scene.land(lower), await scene.land(upper)];
      await scene.reply(lower, `Waiting for 1 more approval of #${lower}`);
      await world.waitingOn(b, /main\/1, which it was written on top of/);
      // It passes them both, since they have no place in the line yet.
      const c = await world.land('c');
      await world.ci.running(c, { onTopOf: [] });
      await stage.review(lower, 'bob');
      await world.waitingOn(a, /"lint" to pass on #1/);
      await stage.check(await shaOf(lower), 'lint', 'passed');

      await world.ci.running(b, { onTopOf: [a] });
      await stage.review(upper, 'bob', false);
      world.ci.runFreely();

      expect(await world.outcomes(a, b, c)).toEqual(['landed', 'rejected: invalid', 'landed']);
      expect((await world.api.request(b)).reason?.message).toMatch(
        /bob to approve #2, having asked for changes/,
      );
      expect(await world.repo.files()).toEqual(['README', 'a.txt', 'c.txt']);
    }),
  );
}
