import { existsSync } from 'node:fs';
import {
  buildJobsOf,
  commandsOf,
  type JobConfig,
  type QueueConfig,
  verifyJobsOf,
  resolveFrom,
} from '@landq/config';
import { type Finding, warning } from '@landq/forges';
import { runnerFor } from '@landq/runs';
import { isInherited } from '@landq/sandbox';

/** landq or the shell sets these. */
const ALWAYS_SET = /^(LANDQ_\w+|CI|HOME|TMPDIR|PWD|OLDPWD|IFS|PPID|OPTARG|OPTIND|RANDOM|UID)$/;
/** Text in double quotes, where a single quote is an ordinary character; an escape; or text in single quotes. */
const QUOTING = /("(?:\\.|[^"\\])*")|\\.|'[^']*'/gs;
/** The shell's `$NAME` and `${NAME}`, and the ways in which a script in the command itself reads a variable. */
const EXPANSION = /(?<!\\)\$\{?([A-Za-z_]\w*)/g;
const IN_SCRIPT = /(?:process\.env\.|os\.environ\[["']|getenv\(["'])(\w+)/g;
const ASSIGNMENT = /\b(\w+)=|\bfor +(\w+) +in\b|\bread +((?:[-\w]+ *)+)/g;

/** The variables that a shell command reads and does not set itself. */
function variablesReadBy(command: string): string[] {
  const expanded = command.replace(QUOTING, (_, inDoubleQuotes?: string) => inDoubleQuotes ?? '');
  const read = [...expanded.matchAll(EXPANSION), ...command.matchAll(IN_SCRIPT)].map(([, name]) =>
    String(name),
  );
  const set = [...command.matchAll(ASSIGNMENT)].flatMap(([, ...names]) => names.join(' ').split(' '));
  return [...new Set(read)].filter((name) => !set.includes(name));
}

function checkSection(key: string, readers: { commands: string[]; env?: JobConfig['env'] }[]): Finding[] {
  const lacking = readers.flatMap(({ commands, env = {} }) =>
    commands.flatMap(variablesReadBy).filter((name) => !Object.hasOwn(env, name)),
  );
  const missing = [...new Set(lacking)].filter((name) => !ALWAYS_SET.test(name) && !isInherited(name));
  const [first] = missing;
  if (!first) return [];
  return [
    warning(
      'env',
      `The commands of "${key}" mention ${missing.join(', ')}, which they will not get.`,
      `Add each to ${key}.env, as a value or as a secret: ${first}: { fromEnv: ${first} }`,
    ),
  ];
}

/** Names the variables that a queue's commands mention and will not get. */
export function checkVariables(config: QueueConfig): Finding[] {
  const { build, scopes } = config;
  // A pod also has the variables of its image, which cannot be known here.
  const readersOf = (jobs: JobConfig[]) =>
    jobs
      .filter((job) => runnerFor(job).runsLocally)
      .map((job) => ({ commands: commandsOf(job), env: job.env }));
  const scopeCommands = typeof scopes === 'object' && scopes.command ? [scopes.command] : [];
  return [
    ...checkSection('build', [
      ...readersOf(buildJobsOf(config)),
      { commands: scopeCommands, env: build.env },
    ]),
    ...checkSection('verify', readersOf(verifyJobsOf(config))),
  ];
}

/** The sandbox passes over a `readable` path that is missing, as another worker's machine may have it. */
export const checkReadable = ({ build, verify }: QueueConfig, configFolder: string): Finding[] =>
  [...new Set([...(build.readable ?? []), ...(verify?.readable ?? [])])]
    .filter((path) => !existsSync(resolveFrom(configFolder, path)))
    .map((path) => warning('readable', `${path} does not exist on this machine.`, 'Correct the path.'));
