import { mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '@landq/faults';
import which from 'which';
import { killOrphan, logTail, startChild, SUCCESS } from '../child-process';
import { type Lock, tryLock } from '../lock';
import { findProgram, type Kind, KINDS, type Program, type Requirement } from '../programs';
import type { Say } from '../server';
import { cachedSearchPaths, cacheFolder, installedMarker, prefixFor } from './cache';
import { type Installer, INSTALLERS, type Tool } from './installers';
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
  for (const [i, requirement] of requirements.entries())
    programs[i] ??= await install(requirement, () => findProgram(requirement, env), env, say, failures);
  if (programs.every((program) => program !== undefined)) return programs;

  const missing = requirements.filter((_, i) => !programs[i]);
  throw new UserError('server-missing', [...failures, advice(missing, env)].join('\n'));
}

const TOOL_FILES: Record<Tool, string> = { bubblewrap: 'bwrap', pasta: 'pasta' };

/** Returns the path of one of the sandbox's programs, which it installs if need be, or nothing if that fails. */
export async function provideTool(kind: Tool, env: NodeJS.ProcessEnv, say: Say): Promise<string | undefined> {
  async function find(): Promise<string | undefined> {
    const cached = (await cachedSearchPaths(kind, env)).flatMap(({ folders }) => folders);
    const path = [env.PATH ?? '', ...cached].join(delimiter);
    return (await which(TOOL_FILES[kind], { path, nothrow: true })) ?? undefined;
  }
  return (await find()) ?? install({ kind }, find, env, say, []);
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

/** Tries each installer in turn, until `find` finds the program. */
async function install<Found>(
  wanted: { kind: Kind | Tool; product?: string },
  find: () => Promise<Found | undefined>,
  env: NodeJS.ProcessEnv,
  say: Say,
  failures: string[],
): Promise<Found | undefined> {
  const lock = await waitForCache(env, say);
  try {
    await killOrphan(cacheFolder(env));
    // The process that held the lock before this one may have installed the program already.
    const present = await find();
    if (present) return present;

    for (const installer of INSTALLERS) {
      const offer = installer.offers[wanted.kind];
      const tool = installer.tools
        .map((name) => which.sync(name, { path: env.PATH, nothrow: true }))
        .find(Boolean);
      if (!offer || !tool || (wanted.product && wanted.product !== offer.product)) continue;

      const { product, packages } = offer;
      const prefix = prefixFor(wanted.kind, installer.name, env);
      const where = installer.intoCache ? ` into ${prefix}` : '';
      say(`Installing ${product} (${packages.join(', ')}) through ${installer.name}${where}`);
      try {
        await runInstaller(installer, { tool, packages, prefix }, env);
        const program = await find();
        if (program) return program;
        throw new Error('what it installed does not run here, or is too old.');
      } catch (error) {
        say(`${installer.name} could not install ${product}`);
        failures.push(`${installer.name} could not install ${product}: ${(error as Error).message}`);
      }
    }
    return undefined;
  } finally {
    await lock.release();
  }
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
