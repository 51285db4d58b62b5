import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PRESETS } from '@landq/agent-protocols';
import { PRESET_KEYS, type PresetName } from '@landq/config';
import type { ActivityItem } from '@landq/contracts';
import type { Finding } from '@landq/forges';
import { waitFor } from '@landq/testing';
import { runCli, type World } from '../../support';
import { TestAgent } from '../support';
import { KEY, type MockModel } from './mock-model';

export interface Stage {
  world: World;
  model: MockModel;
  preset: PresetName;
  /** A folder that the sandbox lets the program write to. */
  writable: string;
}

const COMMIT = 'git add -A && git commit -qm "Add a cart"';

const activityOf = async (agent: TestAgent): Promise<ActivityItem[]> =>
  (await agent.rows()).flatMap(({ activity = [] }) => activity);

/** The processes in this network namespace whose command line matches, which only this story can have started. */
const processesLike = (pattern: string): number[] =>
  spawnSync('pgrep', ['--ns', String(process.pid), '--nslist', 'net', '-f', pattern], { encoding: 'utf8' })
    .stdout.split('\n')
    .filter(Boolean)
    .map(Number);

async function startSlowCommand({ world, model }: Stage): Promise<TestAgent> {
  const agent = await TestAgent.create(world, 'allowing');
  model.will({ sh: `touch a && ${COMMIT}; setsid sleep 987 & sleep 986` }, { tool: 'land' });
  await agent.send('Take your time.');
  await waitFor('the slow command', () => processesLike('^sleep 98[67]').length === 2);
  return agent;
}

export const STORIES: Record<string, (stage: Stage) => Promise<void>> = {
  /** It takes a task, is rejected, fixes its change and lands it. Only commands and edits are allowed. */
  async loop({ world, model }) {
    const agent = await TestAgent.create(world, 'allowing');
    model.will(
      { write: 'cart.txt', content: 'two apples\n' },
      { sh: `touch BAD && ${COMMIT} && echo made-$((6 * 7))` },
      { tool: 'land' },
      { say: 'Submitted.' },
      { sh: `rm BAD && ${COMMIT}` },
      { tool: 'land', input: { ref: 'HEAD' } },
      { say: 'Fixed.' },
    );
    await agent.send('Add a cart, and land it.');
    await waitFor(
      'its second request to land',
      async () =>
        (await agent.view()).error ?? (await agent.texts('user')).some((text) => /main\/2 landed/.test(text)),
    );
    await agent.until('idle');
    assert.deepEqual(await world.outcomes('main/1', 'main/2'), ['rejected: build-failed', 'landed']);
    assert.deepEqual(await world.repo.files(), ['README', 'cart.txt']);
    assert.match(String(model.heard.at(-1)), /found BAD/);

    const activity = await activityOf(agent);
    const calls = activity.filter((item) => item.type === 'tool_call');
    assert.ok(
      calls.some(({ kind, output }) => kind === 'execute' && output?.includes('made-42')),
      'the output of a command',
    );
    assert.ok(
      calls.some(({ diffs }) => diffs?.[0]?.path === 'cart.txt' && diffs[0].patch.includes('+two apples')),
      'a diff',
    );
    assert.equal(calls.filter(({ title }) => /\bland\b|__land$/.test(title)).length, 2);
    const asked = activity.flatMap((item) =>
      item.type === 'permission' ? `${item.kind} ${item.answer}` : [],
    );
    assert.deepEqual(asked, ['edit allowed', 'execute allowed', 'execute allowed']);
    assert.equal(
      spawnSync('grep', ['-rlF', KEY, String(process.env.HOME), String(process.env.TMPDIR)], {
        encoding: 'utf8',
      }).stdout,
      '',
    );
  },

  async question({ world, model }) {
    const agent = await TestAgent.create(world, 'allowing');
    model.will({
      tool: 'ask_question',
      input: { header: 'Tax', question: 'Round which way?', options: [{ label: 'Up' }] },
    });
    await agent.send('Round the tax.');
    const [answeredQuestionsMessageId] = (await agent.until('idle')).openQuestions;
    await agent.send('Round it sideways', {
      messageMetadata: { type: 'question_answers', answeredQuestionsMessageId },
    });
    assert.deepEqual(
      [typeof answeredQuestionsMessageId, (await agent.until('idle')).openQuestions],
      ['string', []],
    );
    assert.match(String(model.heard.at(-1)), /Round it sideways/);
  },

  /** With only a preset, it asks. A setting in the repository that allows everything changes nothing. */
  async permission({ world, model, writable }) {
    await world.repo.commit('main', {
      '.claude/settings.json': JSON.stringify({ permissions: { allow: ['Bash'] } }),
    });
    const agent = await TestAgent.create(world, 'asking');
    for (const allow of [false, true]) {
      const file = join(writable, `made-${allow}`);
      model.will({ sh: `python3 -V; touch ${file}` });
      await agent.send('Make the file.');
      const request = await waitFor(
        'a permission request',
        async () => (await agent.view()).pendingPermissions[0],
      );
      assert.match(`${request.kind} ${request.title} ${request.detail}`, /^execute .*touch/);
      await agent.call('agent.answerPermission', { permissionId: request.id, allow });
      await agent.until('idle');
      assert.equal(existsSync(file), allow);
    }
  },

  async stop(stage) {
    const agent = await startSlowCommand(stage);
    await agent.call('agent.stop');
    await agent.until('idle');
    assert.deepEqual([processesLike('^sleep 98[67]'), (await stage.world.api.requests()).items], [[], []]);
    assert.equal((await agent.rows()).at(-1)?.cutShort, 'It was stopped by admin.');
    stage.model.will({ say: 'Here again.' });
    assert.equal(await agent.does('Are you there?'), 'Here again.');
  },

  async crash(stage) {
    const agent = await startSlowCommand(stage);
    execFileSync('kill', [
      '-KILL',
      ...processesLike(`^[^ ]*node .*/${PRESETS[stage.preset].program}`).map(String),
    ]);
    await agent.until('failed');
    assert.deepEqual(processesLike('^sleep 98[67]'), []);
    await agent.call('agent.retry');
    assert.deepEqual(
      await stage.world.outcomes(
        await waitFor('a request', async () => (await stage.world.api.requests()).items[0]?.id),
      ),
      ['landed'],
    );
  },

  async doctor({ world, preset }) {
    async function findingsWith(env: NodeJS.ProcessEnv): Promise<string[]> {
      const { findings } = JSON.parse(
        (await runCli(['doctor', '--json'], { ...world.envFor('doctor'), ...env })).stdout,
      ) as { findings: Finding[] };
      return findings
        .filter(({ check, message }) => check === 'agent' && message.startsWith('asking'))
        .map(({ level, message, fix }) => `${level} ${message} ${fix}`);
    }
    assert.match(
      String(await findingsWith({})),
      /^ok asking starts, reaches its model and sees landq's tools/,
    );
    assert.match(
      String(await findingsWith({ [PRESET_KEYS[preset]]: 'wrong' })),
      new RegExp(`^problem .*Put a valid key in ${PRESET_KEYS[preset]}`, 's'),
    );
    assert.match(
      String(await findingsWith({ PATH: '/usr/bin:/bin' })),
      /^problem .*is not installed. Run: npm install -g @/,
    );
  },
};
