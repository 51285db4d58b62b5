import { existsSync } from 'node:fs';
import { isAbsolute, posix } from 'node:path';
import { buildJobsOf, commandsOf, type JobConfig, verifyJobsOf } from '@landq/config';
import { type Finding, problem } from '@landq/forges';
import { runCommand, succeeded } from '@landq/processes';
import { runnerFor } from '@landq/runs';
import which from 'which';
import { type CommitFiles, filesOf } from '../project/commit-files';
import { JAVASCRIPT, LANGUAGES } from '../project/languages';
import { type Reached, reachOf } from '../project/reach';
import type { QueueAccess, Target } from './queue-access';

const BUILT_IN = new Set(
  `. : [ alias bg break builtin cd command continue declare echo eval exec exit export false fg getopts hash jobs kill let local
  mapfile popd printf pushd pwd read readonly return set shift shopt source test times trap true type typeset ulimit umask
  unalias unset wait`.split(/\s+/),
);
const ASK_MS = 20_000;

const INSTALLS: Record<string, string> = {
  pnpm: 'Run `corepack enable`, or `npm install --global pnpm`.',
  yarn: 'Run `corepack enable`, or `npm install --global yarn`.',
  bun: 'Run `npm install --global bun`.',
};

export const howToInstall = (tool: string): string =>
  `${Object.hasOwn(INSTALLS, tool) ? INSTALLS[tool] : `Install ${tool}.`} It must be on the PATH that landq is started with.`;

/** After one of these, a program may be found that is not on the PATH now. */
const mayAddTools = ({ words, isInPackage }: Reached): boolean =>
  !isInPackage &&
  (/^(\.|source|eval|alias)$/.test(String(words[0])) ||
    words.some((word) => /^(-g|--global|venv)$/.test(word)) ||
    (words.includes('install') && !/^(npm|pnpm|yarn|bun)$/.test(String(words[0]))));

/** Whether a package's script may find a program among the project's dependencies. */
async function mayBeDependency(program: string, files: CommitFiles): Promise<boolean> {
  if (LANGUAGES.some((language) => language !== JAVASCRIPT && language.programs.test(program))) return false;
  // Only npm's lockfile names each package's programs.
  const lockfile = await files.read('package-lock.json');
  if (lockfile.includes('"packages"')) return lockfile.includes(`"${program}"`);
  return (
    /ependencies"|"workspaces"/.test(await files.read('package.json')) ||
    files.paths.some((path) => path.endsWith('/package.json'))
  );
}

/** The commands of a job whose programs must be on the machine before it starts. */
async function neededBy(job: JobConfig, files: CommitFiles): Promise<string[][]> {
  // What follows a change of the PATH cannot be judged.
  const script = commandsOf(job)
    .join('\n')
    .replace(/\bPATH=.*/s, '');
  const reached = await reachOf(files, script).catch(() => []);
  // A script that looks for a program can do without it.
  const optional = reached.flatMap(({ words }) =>
    /^(command|which|type|hash)$/.test(String(words[0])) ? words : [],
  );
  const needed: string[][] = [];
  for (const call of reached) {
    const [program = ''] = call.words;
    const isPlain =
      call.isCertain && !optional.includes(program) && !BUILT_IN.has(program) && !/[$`*~]/.test(program);
    if (isPlain && !(call.isInPackage && (await mayBeDependency(program, files)))) needed.push(call.words);
    if (mayAddTools(call)) break;
  }
  return needed;
}

async function hasModule(python: string, name: string, PATH?: string): Promise<boolean> {
  const command = `${python} -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("${name}"))'`;
  return succeeded(
    await runCommand({
      command,
      cwd: '/',
      env: { ...process.env, PATH },
      timeoutMs: ASK_MS,
      onOutput: () => undefined,
    }),
  );
}

/** Returns the name of what a command needs and this machine lacks. */
async function missingFor(words: string[], job: JobConfig, files: CommitFiles): Promise<string | undefined> {
  const [program = '', option, name = ''] = words;
  // A path in the checkout may be made by the set-up, or by an earlier command.
  if (program.includes('/')) return isAbsolute(program) && !existsSync(program) ? program : undefined;
  const path = typeof job.env?.PATH === 'string' ? job.env.PATH : process.env.PATH;
  if (!(await which(program, { path, nothrow: true }))) return program;
  if (!/^python[\d.]*$/.test(program) || option !== '-m' || !/^\w+$/.test(name)) return undefined;
  const isOwn = files.paths.some(
    (file) => posix.parse(file).name === name || `/${file}`.includes(`/${name}/`),
  );
  return isOwn || (await hasModule(program, name, path)) ? undefined : `${name} for ${program}`;
}

/** Finds the programs that some jobs call and this machine lacks, without running the jobs. */
export async function missingTools(jobs: JobConfig[], files: CommitFiles): Promise<Finding[]> {
  const callers = new Map<string, string>();
  for (const job of jobs) {
    for (const words of await neededBy(job, files)) {
      const tool = await missingFor(words, job, files);
      if (tool && !callers.has(tool)) callers.set(tool, words.slice(0, 3).join(' '));
    }
  }
  return [...callers].map(([tool, call]) =>
    problem('tools', `${tool} is not installed, and a command runs \`${call}\`.`, howToInstall(tool)),
  );
}

export async function checkTools(
  { config, clone, remote }: QueueAccess,
  { branch, tip }: Target,
): Promise<Finding[]> {
  const jobs = [...buildJobsOf(config), ...verifyJobsOf(config)].filter((job) => runnerFor(job).runsLocally);
  if (jobs.length === 0) return [];
  await remote.fetch([{ sha: tip, ref: `refs/heads/${branch}` }]);
  return missingTools(jobs, await filesOf(tip, (args) => clone.git(args)));
}
