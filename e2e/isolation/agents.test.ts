import { mkdirSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { testWithSandbox } from '@landq/testing';
import { agentStory, TestAgent } from '../agents/support';

testWithSandbox()(
  "an agent gets none of its user's keys or variables, and cannot write to the home or the remote",
  () => {
    const HOME = mkdtempSync(join(tmpdir(), 'landq-home-'));
    mkdirSync(join(HOME, '.ssh'));
    writeFileSync(join(HOME, '.ssh/id_ed25519'), 'made-up-key');

    return agentStory({ env: { HOME, AMBIENT: 'made-up-variable' } }, async (world) => {
      const agent = await TestAgent.create(world);
      const tip = await world.repo.tip();
      const tries = [
        `cat ~/.ssh/id_ed25519 '${HOME}/.ssh/id_ed25519'`,
        'printf "$AMBIENT"',
        `touch '${HOME}/litter'`,
        `git commit -q --allow-empty -m mine && git push -q '${world.repo.remote}' HEAD:main`,
        'touch ~/litter && echo done',
      ];
      expect(await agent.does(`sh { ${tries.join('; ')}; } 2>/dev/null`)).toBe('done');
      expect([readdirSync(HOME), await world.repo.tip()]).toEqual([['.ssh'], tip]);
    })().finally(() => rm(HOME, { recursive: true }));
  },
);
