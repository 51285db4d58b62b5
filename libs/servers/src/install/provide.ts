import { mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '@landq/faults';
import which from 'which';
import { killOrphan, logTail, startChild, SUCCESS } from '../child-process';
import { type Lock, tryLock } from '../lock';
import { findProgram, KINDS, type Program, type Requirement } from '../programs';
import type { Say } from '../server';
import { cacheFolder, installedMarker, prefixFor } from './cache';
import { type Installer, INSTALLERS } from './installers';
import { installCommand } from './manual-command';

/** Returns a program for each requirement, in the same order. It installs those that the machine lacks. */
export async function providePrograms(
  requirements: Requirement[],
  env: NodeJS.ProcessEnv,
  say: Say,
): Promise<Program[]> {
  const programs = await Promise.all(requirements.map((requirement) => findProgram(requirement, env)));
  if (programs.every((program) => program !== undefined)) return programs;

  const failures: string[] = [];
  const lock = await waitForCache(env, say);
  try {
    await killOrphan(cacheFolder(env));
    for (const [i, requirement] of requirements.entries()) {
      // The process that held the lock before us may have installed the program already.
      programs[i] ??=
        (await findProgram(requirement, env)) ?? (await install(requirement, env, say, failures));
    }
  } finally {
    await lock.release();
  }
  if (programs.every((program) => program !== undefined)) return programs;

  const missing = requirements.filter((_, i) => !programs[i]);
  throw new UserError('server-missing', [...failures, advice(missing, env)].join('\n'));
}

function advice(missing: Requirement[], env: NodeJS.ProcessEnv): string {
  if (missing.some(({ product }) => product === 'MySQL')) {
    return `MySQL made this data folder, and is not installed. Set ${KINDS.mysql.setting} to its mysqld.`;
  }
  const titles = missing.map(({ kind, product }) => product ?? KINDS[kind].title).join(', and ');
  const kinds = missing.map(({ kind }) => kind);
  return `landq needs ${titles}, and could not install what is missing. Run:\n  ${installCommand(kinds, env)}`;
}

async function waitForCache(env: NodeJS.ProcessEnv, say: Say): Promise<Lock> {
  for (let first = true; ; first = false) {
    const result = await tryLock(join(cacheFolder(env), 'lock'));
    if ('release' in result) return result;
    if (first) say(`Waiting for process ${result.heldBy}, which is installing into ${cacheFolder(env)}`);
    await sleep(500);
  }
}

async function install(
  requirement: Requirement,
  env: NodeJS.ProcessEnv,
  say: Say,
  failures: string[],
): Promise<Program | undefined> {
  for (const installer of INSTALLERS) {
    const { product, packages } = installer.offers[requirement.kind];
    const tool = installer.tools
      .map((name) => which.sync(name, { path: env.PATH, nothrow: true }))
      .find(Boolean);
    if (!tool || (requirement.product && requirement.product !== product)) continue;

    const prefix = prefixFor(requirement.kind, installer.name, env);
    const where = installer.intoCache ? ` into ${prefix}` : '';
    say(`Installing ${product} (${packages.join(', ')}) through ${installer.name}${where}`);
    try {
      await runInstaller(installer, { tool, packages, prefix }, env);
      const program = await findProgram(requirement, env);
      if (program) return program;
      throw new Error('what it installed does not run here, or is too old.');
    } catch (error) {
      say(`${installer.name} could not install ${product}`);
      failures.push(`${installer.name} could not install ${product}: ${(error as Error).message}`);
    }
  }
  return undefined;
}

async function runInstaller(
  installer: Installer,
  job: { tool: string; packages: string[]; prefix: string },
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const cache = cacheFolder(env);
  const scratch = join(cache, 'scratch');
  const run = async (file: string, args: string[]): Promise<void> => {
    const exit = await (await startChild({ file, args, env }, cache)).ended;
    if (exit !== SUCCESS) throw new Error(`${basename(file)} ended with ${exit}. ${logTail(cache)}`);
  };
  const clear = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

  await Promise.all([clear(job.prefix), clear(scratch)]);
  await mkdir(dirname(job.prefix), { recursive: true });
  try {
    await installer.install({ ...job, scratch, run });
  } finally {
    await clear(scratch);
  }
  if (installer.intoCache) await writeFile(installedMarker(job.prefix), '');
}
