import { writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { configJsonSchema, parseConfig } from '@landq/config';
import { messageOf, UserError } from '@landq/faults';
import { colours, sanitize, table } from '../terminal';
import { inspectRepository, type RepositoryInfo } from './inspect';
import { configText, SCHEMA_FILE } from './template';

export interface InitOptions {
  remote?: string;
  command?: string;
  force?: boolean;
  schema?: boolean;
}

const CONFIG_FILE = 'landq.yaml';

/** Returns false if the file exists and `force` is not set. */
async function createFile(file: string, text: string, force = false): Promise<boolean> {
  try {
    await writeFile(file, text, { flag: force ? 'w' : 'wx' });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw new UserError('cannot-write', `${file} cannot be written: ${messageOf(error)}`);
  }
}

function warnings({ remote, target, tests }: RepositoryInfo): string[] {
  return [
    !tests &&
      `No test command was found, so every build passes until you set build.command in ${CONFIG_FILE}.`,
    remote?.hadCredential &&
      `The URL of ${remote.name} holds a credential, which was left out. Give git a credential helper or an ssh key.`,
    !remote &&
      `There is no remote, so changes land in this repository. git takes no push to a branch that is checked out: stay off ${target ?? 'the target'}, or run \`git config receive.denyCurrentBranch updateInstead\`.`,
  ].filter((warning) => warning !== false && warning !== undefined);
}

function report(found: RepositoryInfo): void {
  const { root, remote, target, branch, tests } = found;
  const findings = [
    ['  repo', sanitize(remote?.url ?? root), colours.dim(remote ? `(${remote.name})` : '')],
    ['  target', target ?? "the remote's default branch"],
    ...(tests?.setup ? [['  setup', tests.setup]] : []),
    ['  build', sanitize(tests?.command ?? 'nothing yet'), colours.dim(tests ? `(from ${tests.from})` : '')],
    ...(tests?.reports ? [['  reports', tests.reports.join(', ')]] : []),
    ['  scopes', { nx: 'Nx projects', workspaces: 'workspace packages', all: 'all' }[tests?.scopes ?? 'all']],
  ];
  const change = branch && branch !== target && /^\w[\w./-]*$/.test(branch) ? branch : 'BRANCH';
  const folder = relative('.', root);
  const steps = [
    ['  landq up', colours.dim(`# ${folder ? `in ${folder}; ` : ''}it keeps running`)],
    [
      `  landq land ${change} --wait`,
      colours.dim(`# in another terminal${remote ? ', once the branch is pushed' : ''}`),
    ],
  ];
  console.log(
    `Wrote ${colours.bold(join(folder, CONFIG_FILE))}\n${table(findings)}\n\nNext:\n${table(steps)}`,
  );
  for (const warning of warnings(found)) console.error(`\n${colours.yellow('Note:')} ${warning}`);
}

export async function init({ remote, command, force, schema }: InitOptions): Promise<void> {
  const schemaText = JSON.stringify(configJsonSchema(), null, 2);
  if (schema) return console.log(schemaText);
  if (command?.trim() === '') throw new UserError('bad-option', '--command is empty.');

  const found = await inspectRepository('.', remote);
  if (command) found.tests = { scopes: found.tests?.scopes, command, from: '--command' };
  const file = join(found.root, CONFIG_FILE);
  const text = configText(found);
  parseConfig(text, file);

  if (!(await createFile(file, text, force))) {
    throw new UserError('exists', `${file} exists already. --force replaces it.`);
  }
  await createFile(join(found.root, SCHEMA_FILE), `${schemaText}\n`, force);
  report(found);
}
