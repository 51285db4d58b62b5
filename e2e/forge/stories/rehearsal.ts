import { expect, test } from '@jest/globals';
import { type CliResult, runCli } from '../../support';
import type { Play, Scene } from '../scene';

/** Runs `landq rehearse` in the stage's repository, with a config whose queue is on another one. */
export async function rehearse({ world, stage }: Scene, ...flags: string[]): Promise<CliResult> {
  Object.assign(world.options.queue?.forge ?? {}, { repo: 'acme/real' });
  await world.writeConfig();
  return runCli(['rehearse', stage.name, ...flags], world.envFor('rehearse'));
}

export function rehearsal(play: Play, assumptions: number): void {
  test(
    'a rehearsal finds that every assumption holds, and leaves only closed pull requests',
    play({ unstarted: true }, async (scene) => {
      const { world, stage } = scene;
      const refs = async (): Promise<string> =>
        (await world.repo.onRemote('for-each-ref')).replace(/\n.*refs\/pull\/.*/g, '');
      const before = await refs();
      const { code, stdout, stderr } = await rehearse(scene, '--yes', '--patience', '60');
      expect(stdout || stderr).toContain(`\n${assumptions} held, 0 failed, 0 not tried.`);
      expect([code, await refs()]).toEqual([0, before]);
      for (const pull of [1, 2, 3, 4, 5]) expect((await stage.pull(pull)).state).not.toBe('open');
    }),
  );
}
