import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { configJsonSchema, parseConfig } from '@landq/config';
import { messageOf, UserError } from '@landq/faults';
import { proveConfig } from '../doctor/doctor';
import { colours, EXIT, sanitize } from '../terminal';
import { forgeOf } from './forge';
import { inspectRepository, type RepositoryInfo } from './inspect';
import { jobOfCommand } from './jobs/jobs';
import { type Plan, planFor } from './plan';
import { describeConfig, describeLeftOut, nextSteps, notesOn } from './report';
import { configText, type ForgeOffer, queueNameFor, SCHEMA_FILE, usesForgeChecks } from './template';
import { workflowsAsCi } from './workflows/as-ci';

export interface InitOptions {
  remote?: string;
  command?: string;
  forge?: boolean;
  verify: boolean;
  force?: boolean;
  schema?: boolean;
}

const CONFIG_FILE = 'landq.yaml';

/** It leaves a file that exists alone, unless `force` is set. */
async function createFile(file: string, text: string, force = false): Promise<void> {
  try {
    await writeFile(file, text, { flag: force ? 'w' : 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return;
    throw new UserError('cannot-write', `${file} cannot be written: ${messageOf(error)}`);
  }
}

/** Returns nothing if there is no terminal, or no answer. */
async function ask(question: string): Promise<string | undefined> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return undefined;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(question), closed]).catch(() => '');
  terminal.close();
  return answer.trim() || undefined;
}

/** A config with no tests would land anything, so there is no plan unless someone names them. */
async function planWithTests(
  { files, target = 'main' }: RepositoryInfo,
  command?: string,
): Promise<Plan | undefined> {
  const plan = await planFor(files, target, command);
  if (plan.hasTests) return plan;
  if (plan.leftOut.length > 0) console.error(`${describeLeftOut(plan.leftOut)}\n`);
  const others = plan.jobs.length > 0 ? `, only ${plan.jobs.map(({ summary }) => summary).join('; ')}` : '';
  console.error(
    sanitize(`No tests were found in the workflows, scripts, Makefile or manifests on ${target}${others}.`),
  );
  const answer = await ask('Which command tests this project? ');
  return answer ? { ...plan, jobs: [...plan.jobs, jobOfCommand(answer)] } : undefined;
}

async function offerForge(
  { remote, files, target = 'main' }: RepositoryInfo,
  plan: Plan,
  isTaken = false,
): Promise<ForgeOffer | undefined> {
  const entry = remote && (await forgeOf(remote.url, files));
  if (!entry && isTaken)
    throw new UserError(
      'bad-option',
      `--forge needs a remote on GitHub or Gitea. Add "forge" to the config yourself.`,
    );
  if (!entry) return undefined;
  const queue = { forge: entry.type, name: queueNameFor(target), target };
  const sources = plan.jobs.map(({ from }) => from);
  return { entry, isTaken, ...(await workflowsAsCi(files, plan.workflows, sources, queue)) };
}

export async function init({ remote, command, forge, verify, force, schema }: InitOptions): Promise<void> {
  const schemaText = JSON.stringify(configJsonSchema(), null, 2);
  if (schema) return console.log(schemaText);
  if (command?.trim() === '') throw new UserError('bad-option', '--command is empty.');

  const found = await inspectRepository('.', remote);
  const folder = relative('.', found.root);
  const file = join(folder, CONFIG_FILE);
  if (!force && existsSync(file))
    throw new UserError('exists', `${file} exists already. --force replaces it.`);

  const plan = await planWithTests(found, command);
  if (!plan) {
    console.error(
      `Nothing was written. Name the command that tests it:\n  landq init --command 'make check'`,
    );
    process.exitCode = EXIT.unsuccessful;
    return;
  }
  const offer = await offerForge(found, plan, forge);
  const text = configText(found, plan, offer);
  parseConfig(text, file);
  await createFile(file, text, force);
  await createFile(join(folder, SCHEMA_FILE), `${schemaText}\n`, force);
  console.log(`Wrote ${colours.bold(file)}\n${describeConfig(found, plan, offer)}`);

  const isProved = !verify || usesForgeChecks(offer) || (await proveConfig(file));
  console.log(
    `\n${isProved ? nextSteps(found, folder) : `Mend ${file} or this machine, and run \`landq doctor --build\`.`}`,
  );
  for (const note of notesOn(found, offer)) console.error(`\n${colours.yellow('Note:')} ${note}`);
}
