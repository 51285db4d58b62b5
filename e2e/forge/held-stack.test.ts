import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import { GitHubStage } from './github/stage';
import { playsOn } from './scene';

// The scope command is the last step before a request gets its place. It waits here for a change to slow.txt.
const scopeCommand = (gate) =>
  `if grep -q slow; then : > '${gate}.held'; until [ -e '${gate}' ]; do sleep 0.05; done; fi; echo all`;

test(
  'a request on top of one that has no place yet waits for it, then lands behind it or ends with it',
  playsOn(GitHubStage.create)({ forge: { approvals: 1 }, unstarted: true }, async (scene) => {
    const { world, stage } = scene;
    const gate = join(world.folder, 'gate');
    world.options.queue.scopes = { command: scopeCommand(gate) };
    await world.start();
    world.ci.runFreely();

    const unapproved = async (branch) => world.submit(`#${await scene.open(branch)}`);
    async function heldBy(lower, branch, from) {
      const id = await world.land(branch, undefined, { from });
      const request = await world.waitingOn(id, new RegExp(`${lower}, which it was written on top of`));
      expect(request.status).toBe('accepted');
      expect(await world.api.buildsFor(id)).toEqual([]);
      return id;
    }
    async function expectEndedWith(lower, id) {
      const { status, reason } = await world.ended(id);
      expect([status, reason.kind]).toEqual(['rejected', 'invalid']);
      expect(reason.message).toContain(`on top of ${lower}, which did not land`);
    }

    // The lower one is approved. Neither of those above it has a place until then.
    const a = await unapproved('a');
    const onA = await heldBy(a, 'on-a', 'a');
    const top = await heldBy(`(${a}|${onA})`, 'top', 'on-a');
    await stage.review(1, 'bob');
    expect(await world.outcomes(a, onA, top)).toEqual(['landed', 'landed', 'landed']);

    // The lower one ends while the upper one waits for it.
    const b = await unapproved('b');
    const onB = await heldBy(b, 'on-b', 'b');
    await world.api.cancel(b);
    await expectEndedWith(b, onB);

    // The lower one ends while the upper one is being examined.
    const c = await unapproved('c');
    const onC = await world.land('on-c', { 'slow.txt': '' }, { from: 'c' });
    await waitFor('the scope command to wait', () => existsSync(`${gate}.held`));
    await world.api.cancel(c);
    writeFileSync(gate, '');
    await expectEndedWith(c, onC);

    expect(await world.repo.log()).toEqual(['a (#1)', 'on-a', 'top']);
  }),
);
