import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buildJobsOf, type JobConfig, parseConfig, type QueueConfig } from '@landq/config';
import { type Contents, filesWith, textOf } from '../project/testing';
import { type Plan, planFor } from './plan';
import { configText } from './template';

export interface Written {
  plan: Plan;
  queue: QueueConfig;
  /** The project's commands that each job runs, by its name. */
  summaries: Record<string, string>;
  /** Runs the jobs on these files with some edits, and returns the names of those that fail. */
  failing(edits?: Contents, env?: NodeJS.ProcessEnv): string[];
}

const OWN_TOOLS = join(__dirname, '../../../../node_modules/.bin');

function passes(
  { command = '', env: own, rule }: JobConfig,
  contents: Contents,
  env: NodeJS.ProcessEnv,
): boolean {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'landq-init-')));
  const cwd = join(folder, 'the repo');
  try {
    for (const [name, content] of Object.entries(contents)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), textOf(content), { mode: 0o755 });
    }
    const LANDQ_SCOPES = (rule?.reads === 'each-scope' && env.LANDQ_SCOPES) || '*';
    const PATH = `${process.env.PATH}:${OWN_TOOLS}`;
    const all = { PATH, TMPDIR: folder, HOME: folder, ...(own as NodeJS.ProcessEnv), ...env, LANDQ_SCOPES };
    return spawnSync('sh', ['-c', command], { cwd, env: all }).status === 0;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** What `init` writes for a repository with these files, as landq reads it back. */
export async function written(contents: Contents, command?: string): Promise<Written> {
  const plan = await planFor(filesWith(contents), 'main', command);
  const queue = parseConfig(configText({ target: 'main' }, plan), 'landq.yaml').queues.main as QueueConfig;
  return {
    plan,
    queue,
    summaries: Object.fromEntries(plan.jobs.map(({ name, summary }) => [name, summary])),
    failing: (edits = {}, env = {}) =>
      buildJobsOf(queue)
        .filter((job) => !passes(job, { ...contents, ...edits }, env))
        .map(({ rule }) => rule?.name ?? 'build'),
  };
}
