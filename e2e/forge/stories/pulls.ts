import { expect, test } from '@jest/globals';
import { waitFor } from '@landq/testing';
import type { Play } from '../scene';

/** Ways in which other merge queues have failed with pull requests. */
export function pulls(play: Play): void {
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
      await scene.reply(fork, `is on top of \\w{12}, #${own}`);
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
    "a fork's code gets no secret, and a change behind it is built with the secret once the fork has landed",
    play({ forge: { allowForks: true }, env: { GIVEN: 'made-up' }, unstarted: true }, async (scene) => {
      const { world } = scene;
      const command = `echo "secret: $KEY"; ${world.ci.command}`;
      Object.assign(world.options.queue ?? {}, { build: { command, env: { KEY: { fromEnv: 'GIVEN' } } } });
      await world.start();
      const fork = await world.submit(`#${await scene.open('theirs', undefined, { fork: true })}`);
      await world.ci.running(fork);
      const own = await world.submit(`#${await scene.open('ours')}`);
      await world.waitingOn(
        own,
        /whether main\/1 lands, since a build on top of a fork's code gets no secrets/,
      );
      world.ci.runFreely();
      expect(await world.outcomes(fork, own)).toEqual(['landed', 'landed']);

      const firstLines = (await world.ci.builds()).map(async ({ id, requests }) => {
        const { text } = await world.api.call<{ text: string }>(`/builds/${id}/log`);
        return [requests, text.split('\n')[0]];
      });
      expect(await Promise.all(firstLines)).toEqual([
        [[fork], 'secret: '],
        [[own], 'secret: [secret]'],
      ]);
    }),
  );

  test(
    "a pass of a fork's code does not stand in for a build of the same content with secrets",
    play({ forge: { allowForks: true } }, async (scene) => {
      const { world } = scene;
      await world.api.pause();
      const fork = await world.submit(`#${await scene.open('theirs', { file: 'same' }, { fork: true })}`);
      await world.ci.pass(fork);
      await world.api.cancel(fork);
      await world.api.resume();
      const own = await world.submit(`#${await scene.open('ours', { file: 'same' })}`);
      await world.ci.pass(own);
      expect(await world.outcomes(own)).toEqual(['landed']);
    }),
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

      // The forge's worker is stopped, so the branch is reused after the landing and before the clean-up.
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
      // This request goes ahead of both, since they have no place in the line yet.
      const other = await scene.open('c');
      await stage.review(other, 'bob');
      await stage.check(await shaOf(other), 'lint', 'passed');
      const c = await scene.land(other);
      await world.ci.running(c, { onTopOf: [] });
      await stage.review(lower, 'bob');
      await world.waitingOn(a, /"lint" to pass on #1/);
      await stage.check(await shaOf(lower), 'lint', 'passed');

      await world.ci.running(b, { onTopOf: [c, a] });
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
