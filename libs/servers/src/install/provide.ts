import { mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '@landq/faults';
import which from 'which';
import { tryLock, type Lock } from '../lock';
import { findProgram, KINDS, type Need, type Program } from '../programs';
import type { Say } from '../server';
import { endLeftover, logTail, runTethered, SUCCESS } from '../tethered';
import { installCommand } from './advice';
import { cacheFolder, finishedMark, prefixFor } from './cache';
import { ROUTES, type Route } from './routes';

/** A program for each need, in order, installing those that the machine lacks. */
export async function providePrograms(needs: Need[], env: NodeJS.ProcessEnv, say: Say): Promise<Program[]> {
  const programs = await Promise.all(needs.map((need) => findProgram(need, env)));
  if (programs.every((program) => program !== undefined)) return programs;

  const failures: string[] = [];
  const lock = await waitForCache(env, say);
  try {
    await endLeftover(cacheFolder(env));
    for (const [i, need] of needs.entries()) {
      // Whoever held the lock may have installed it meanwhile.
      programs[i] ??= (await findProgram(need, env)) ?? (await install(need, env, say, failures));
    }
  } finally {
    await lock.release();
  }
  if (programs.every((program) => program !== undefined)) return programs;

  const missing = needs.filter((_, i) => !programs[i]);
  throw new UserError('server-missing', [...failures, advice(missing, env)].join('\n'));
}

function advice(missing: Need[], env: NodeJS.ProcessEnv): string {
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
  need: Need,
  env: NodeJS.ProcessEnv,
  say: Say,
  failures: string[],
): Promise<Program | undefined> {
  for (const route of ROUTES) {
    const { product, packages } = route.offers[need.kind];
    const tool = route.tools.map((name) => which.sync(name, { path: env.PATH, nothrow: true })).find(Boolean);
    if (!tool || (need.product && need.product !== product)) continue;

    const prefix = prefixFor(need.kind, route.name, env);
    const where = route.intoCache ? ` into ${prefix}` : '';
    say(`Installing ${product} (${packages.join(', ')}) through ${route.name}${where}`);
    try {
      await follow(route, { tool, packages, prefix }, env);
      const program = await findProgram(need, env);
      if (program) return program;
      throw new Error('what it installed does not run here, or is too old.');
    } catch (error) {
      say(`${route.name} could not install ${product}`);
      failures.push(`${route.name} could not install ${product}: ${(error as Error).message}`);
    }
  }
  return undefined;
}

async function follow(
  route: Route,
  job: { tool: string; packages: string[]; prefix: string },
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const cache = cacheFolder(env);
  const scratch = join(cache, 'scratch');
  const run = async (file: string, args: string[]): Promise<void> => {
    const how = await (await runTethered({ file, args, env }, cache)).ended;
    if (how !== SUCCESS) throw new Error(`${basename(file)} ended with ${how}. ${logTail(cache)}`);
  };
  const clear = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true });

  await Promise.all([clear(job.prefix), clear(scratch)]);
  await mkdir(dirname(job.prefix), { recursive: true });
  try {
    await route.install({ ...job, scratch, run });
  } finally {
    await clear(scratch);
  }
  if (route.intoCache) await writeFile(finishedMark(job.prefix), '');
}
