import { execFileSync, spawnSync } from 'node:child_process';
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
  /** Runs the jobs on these files with a commit for each edit, and returns the names of those that fail. */
  failing(edits?: Contents, env?: NodeJS.ProcessEnv): string[];
}

const OWN_TOOLS = join(__dirname, '../../../../node_modules/.bin');

const GIT_CONFIG = '[user]\nname = landq\nemail = landq@localhost\n';

/** Makes what a job gets: a detached head, with the target as a remote branch. */
function checkOut(cwd: string, contents: Contents, edits: Contents, env: NodeJS.ProcessEnv): void {
  function commit(files: Contents, then = 'true'): void {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), textOf(content), { mode: 0o755 });
    }
    const script = `git init -qb first && git add -A && git commit -qm Edit --allow-empty && ${then}`;
    execFileSync('sh', ['-c', script], { cwd, env, stdio: 'pipe' });
  }
  commit(contents, 'git checkout -q --detach && git update-ref refs/remotes/origin/main HEAD');
  for (const [name, content] of Object.entries(edits)) commit({ [name]: content });
}

function passes(
  { command = '', env: own, rule }: JobConfig,
  contents: Contents,
  edits: Contents,
  env: NodeJS.ProcessEnv,
): boolean {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'landq-init-')));
  const cwd = join(folder, 'the repo');
  try {
    writeFileSync(join(folder, '.gitconfig'), GIT_CONFIG);
    checkOut(cwd, contents, edits, { PATH: process.env.PATH, HOME: folder });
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
        .filter((job) => !passes(job, contents, edits, env))
        .map(({ rule }) => rule?.name ?? 'build'),
  };
}
