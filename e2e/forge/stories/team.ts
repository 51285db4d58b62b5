import { expect, test } from '@jest/globals';
import { waitFor } from '@landq/testing';
import type { Play } from '../scene';

const NOISY_FAILURE = `if [ -e BAD ]; then echo 'FAIL price.test.js @everyone fixes #1'; seq -f 'PASS file%g.test.js' 20; echo '/land'; exit 1; fi`;
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'ab'.repeat(32)}\nsize 12\n`;

/** What a team expects of a merge queue on its pull requests. */
export function team(play: Play): void {
  test(
    'on a protected target, a revert is a pull request that waits for approval',
    play({ queue: { build: { command: 'true' } } }, async (scene) => {
      const { world, stage } = scene;
      const landed = await scene.land(await scene.open('a'));
      await world.ended(landed);
      await stage.protect({ approvals: 1 });

      const { id, changes } = await world.api.revert(landed, { reason: 'it broke checkout' });
      expect(changes[0]?.pull).toMatchObject({ number: 2, title: expect.stringMatching(/^Revert "/) });
      expect(await world.waitingOn(id, /1 more approval of #2/)).toMatchObject({ waitsForPerson: true });
      await stage.review(2, 'bob');
      expect(await world.outcomes(id)).toEqual(['landed']);
      expect(await world.repo.files()).toEqual(['README']);
    }),
  );

  test(
    'a rejection is a new comment, made once, that mentions the right people and names the test or the conflict',
    play(
      { unstarted: true, queue: { build: { command: NOISY_FAILURE } }, forge: { allowForks: true } },
      async (scene) => {
        const { world, stage } = scene;
        world.options.config = () => ({ publicUrl: 'https://landq.example.com/' });
        await world.start();
        const [first, rival] = [
          await scene.open('a', { 'same.txt': 'a' }),
          await scene.open('b', { 'same.txt': 'b' }),
        ];
        const broken = await scene.open('c', { BAD: '' });
        const fork = await scene.open('d', { 'big.bin': POINTER }, { fork: true });

        await scene.submitting(() => stage.review(first, 'bob', true, 'Good.\r\n\r\n/land'));
        for (const pull of [rival, broken, fork])
          await scene.submitting(() => stage.say(pull, '/land', 'bob'));

        expect(await scene.notice(rival, /did not land/)).toMatch(
          /\n@alice @bob #2 \[did not land\]\(<https:\/\/landq.example.com\/queues\/main\/requests\/2>\)[^]*conflicts with #1 in:\s+```text\nsame.txt\n```[^]*rebase/,
        );
        const failure = await scene.notice(broken, /did not land/);
        expect(failure).toMatch(/```text\n.*\nFAIL price.test.js[^]*```[^]*Push a fix/);
        expect(failure.replace(/```text[^]*?```/, '')).not.toMatch(/@everyone|fixes #1|^\/land/m);
        expect(failure).not.toMatch(/ main\/\d/);
        await scene.notice(fork, /@mallory @bob[^]*comes from a fork and adds the LFS file "big.bin"/);

        // This is the state after a crash between making the comment and storing that it was made.
        const unsettled = (): Promise<unknown[]> =>
          world.store.db.rows('SELECT 1 FROM request_pulls WHERE settled_at IS NULL');
        await waitFor('every ending to be reported', async () => (await unsettled()).length === 0);
        await world.store.db.run(`UPDATE request_pulls SET settled_at = NULL WHERE pull = ${rival}`);
        await waitFor('it to be reported again', async () => (await unsettled()).length === 0);
        await scene.notice(rival, /did not land/);
        expect(await scene.requests()).toHaveLength(4);
      },
    ),
  );

  test(
    'the rules apply to a pull request that is named by its branch or commit, and nothing else gets past them',
    play({ forge: { blockingLabels: ['Do-Not-Merge'], squashMessage: 'description' } }, async (scene) => {
      const { world, stage } = scene;
      world.ci.runFreely();
      await stage.protect({ approvals: 1 });
      const body = '<!-- Say what it does. Fixes #1 -->\r\nMakes it better.\r\n';
      const [a, b] = [await scene.open('a', undefined, { title: 'Fixes #2', body }), await scene.open('b')];
      await expect(world.land('loose')).rejects.toThrow(
        /not the head of an open pull request.*asks for 1 approval/,
      );

      const [byBranch, bySha] = [await world.submit('a'), await world.submit((await stage.pull(b)).sha)];
      await world.waitingOn(byBranch, /1 more approval of #1/);
      await world.waitingOn(bySha, /1 more approval of #2/);
      await world.api.cancel(bySha);
      await stage.label(a, true, 'do-not-merge');
      await stage.review(a, 'bob');
      await world.waitingOn(byBranch, /the label "do-not-merge" to be taken off #1/);
      await stage.label(a, false);

      await scene.settled(a);
      expect(await world.repo.onRemote('log', '-1', '--format=%B', 'main')).toMatch(
        /^Fixes issue #2 \(#1\)\n\nMakes it better.\n?$/,
      );
    }),
  );

  test(
    'a pull request waits for what it depends on, a circle is refused, and closing keywords close their issues',
    play({}, async (scene) => {
      const { world, stage } = scene;
      world.ci.runFreely();
      await stage.forbidManualMerges();
      const lower = await scene.open('a', undefined, { body: 'Depends-On: #2' });
      const upper = await scene.open('b', undefined, { body: 'depends-on: #1' });
      await stage.say(upper, '/land');
      await scene.notice(upper, /@alice[^]*form a circle: #2 → #1 → #2/);

      const [fixed, quoted] = [await stage.openIssue(), await stage.openIssue()];
      await stage.describe(lower, `Closes #${fixed}, unlike \`closes #${quoted}\`.`);
      const b = await scene.land(upper);
      await world.waitingOn(b, /#1 to land, which #2 depends on/);
      expect(await world.outcomes(await scene.land(lower), b)).toEqual(['landed', 'landed']);

      expect(await world.repo.log()).toEqual(['a (#1)', 'b (#2)']);
      expect([await stage.issueState(fixed), await stage.issueState(quoted)]).toEqual(['closed', 'open']);
    }),
  );

  test(
    'an upper pull request lands its own diff after the lower one was added to, or rewritten, and has landed',
    play({}, async (scene) => {
      const { world, stage } = scene;
      world.ci.runFreely();
      for (const [name, deleted, from] of [
        ['a', { 'a.draft': null }, undefined],
        ['b', {}, 'main'],
      ] as const) {
        const lower = await scene.open(name, { [`${name}.draft`]: 'draft' });
        const upper = await scene.open(`on-${name}`, undefined, { base: name });
        await world.repo.commit(name, { ...deleted, [`${name}.txt`]: 'final' }, { from });
        await stage.pushed();
        expect(await world.outcomes(await scene.land(lower))).toEqual(['landed']);
        await waitFor(
          'the upper one to be retargeted',
          async () => (await stage.pull(upper)).base === 'main',
        );
        expect(await world.outcomes(await scene.land(upper))).toEqual(['landed']);
      }
      expect(await world.repo.files()).toEqual(['README', 'a.txt', 'b.txt', 'on-a.txt', 'on-b.txt']);
    }),
  );

  test(
    "a try needs no approval, gives its slot to a landing, lands nothing, and does not run a fork's code",
    play({ queue: { buildBudget: 1 } }, async (scene) => {
      const { world, stage } = scene;
      await stage.protect({ approvals: 1 });
      const [tried, landing] = [await scene.open('a', { BAD: '' }), await scene.open('b')];
      const fork = await scene.open('c', undefined, { fork: true });
      await stage.review(landing, 'bob');
      await stage.say(fork, '/try');
      await scene.notice(fork, /comes from a fork/);

      await stage.say(tried, '/try', 'bob');
      const stopped = await world.ci.running(null);
      const b = await scene.land(landing);
      await world.ci.running(b);
      expect(await world.api.build(stopped.id)).toMatchObject({ try: 1, status: 'cancelled' });
      expect((await world.api.try(1)).status).toBe('waiting');
      world.ci.runFreely();

      await scene.notice(tried, /@bob The try of \w+ \*\*failed\*\*[^]*found BAD/);
      await world.repo.commit('loose', { 'loose.txt': '' });
      expect(await world.cli('try', 'loose', '--wait')).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/try 2 passed/),
      });
      expect(await world.outcomes(b)).toEqual(['landed']);
      expect(await world.repo.log()).toEqual([`b (#${landing})`]);
    }),
  );
}
