import { expect, test } from '@jest/globals';
import { waitFor } from '@landq/testing';
import { CHECK, type Play } from '../scene';

export function doctor(play: Play): void {
  test(
    'doctor sees whether CI fires on a landq/ branch, and prints the fix for each problem',
    play({ unstarted: true, queue: { build: { checks: [CHECK] } } }, async (scene) => {
      const { world, stage } = scene;
      const probed = (): Promise<string> =>
        world.repo.onRemote('for-each-ref', '--format=%(objectname)', 'refs/heads/landq');

      const examined = scene.doctor();
      await stage.check(await waitFor('the probe', probed), CHECK, 'pending');
      expect(await examined).toMatchObject({
        code: 0,
        flaws: [expect.stringMatching(/^warning webhooks.*\/v1\/queues\/main\/forge\/webhook/)],
        passed: expect.arrayContaining(['push', 'token', 'protection', 'ci']),
      });
      expect(await probed()).toBe('');

      await stage.protect({ signed: true, mayPush: false });
      Object.assign(world.options.queue ?? {}, { build: { checks: [CHECK], startTimeout: '1ms' } });
      const { code, flaws } = await scene.doctor();
      expect(code).toBe(1);
      expect(flaws.join('\n')).toMatch(/^problem protection: .*(bypass list|Allowlist)/m);
      expect(flaws.join('\n')).toMatch(
        /^problem ci: "ci\/test" did not start on landq\/main\/doctor-.* landq\/\*\*/m,
      );
      expect(flaws.join('\n')).toMatch(/^problem signing: main takes only signed commits.*sign:/m);

      expect((await scene.doctor({ FORGE_TOKEN: '' })).flaws).toEqual([
        expect.stringMatching(/FORGE_TOKEN is not set/),
      ]);
    }),
  );
}
