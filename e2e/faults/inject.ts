import { readFile, rm, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type DeadLetter, listMessages, redrive } from '@landq/platform-consume';
import type { Servers } from '@landq/servers';
import { type ConfigRow, findConfigInForce, getQueue } from '@landq/storage';
import { type SmallDisk, waitFor } from '@landq/testing';
import { Redis } from 'ioredis';
import { glob } from 'tinyglobby';
import type { GitHubStage } from '../forge';
import { backUp, type World } from '../support';
import type { Fault } from './script';
import type { Trouble, Witness } from './witness';

export interface Stage {
  world: World;
  servers: Required<Servers>;
  forge: GitHubStage;
  /** The commits that were pushed directly to the target. */
  direct: string[];
  ci: Witness;
  /** The disk that checkouts are made on, if this user can mount one. */
  disk?: SmallDisk;
}

export const SLOW_BAD = 'SLOW-BAD';

const REPEATED = 40;
/** Twice a fault's length can outlast a job's lock, so that the job runs in two places at once. */
const FREEZE_FACTOR = 2;

function victim({ world }: Stage, { pick }: Fault): string {
  const names = [...world.processes.keys()].sort();
  return names[pick % names.length] as string;
}

async function kill({ world }: Stage, names: string[], lastsMs: number): Promise<void> {
  await Promise.all(names.map((name) => world.processes.get(name)?.stop('SIGKILL')));
  await delay(lastsMs);
  await Promise.all(names.map((name) => world.launch(name)));
}

async function tellRedis({ servers }: Stage, command: string, ...args: (string | number)[]): Promise<void> {
  const redis = new Redis(servers.redisUrl);
  await redis.call(command, ...args).finally(() => redis.disconnect());
}

/** Runs the handlers of consumed messages again. A repeat from BullMQ would be dropped before its handler. */
async function repeatMessages({ world }: Stage): Promise<void> {
  const { db } = world.store;
  const recent = await waitFor('the ledger', () =>
    listMessages(db, 'main', Number.MAX_SAFE_INTEGER, REPEATED),
  );
  for (const message of recent.filter(({ state }) => state === 'consumed')) {
    await db.transaction((tx) => redrive(tx, { ...message, n: 0 } as unknown as DeadLetter));
  }
}

async function during(lastsMs: number, begin: () => unknown, end: () => unknown): Promise<void> {
  await begin();
  await delay(lastsMs);
  await end();
}

const isIdle = async ({ world }: Stage): Promise<boolean> =>
  (await getQueue(world.store.db, 'main')).inFlight === 0;

/** A change that fails in one outage, and has its second try in the next, is rejected. So each begins on an empty line. */
export const BREAK_CI: Fault['kind'][] = ['CI fails', 'CI goes silent', 'fill the disk'];

async function breakCi(
  stage: Stage,
  trouble: Trouble,
  lastsMs: number,
  traffic: () => Promise<void>,
): Promise<void> {
  const { ci } = stage;
  ci.begin(trouble);
  await traffic();
  await waitFor('a build to meet the outage', async () => ci.wasMet() || isIdle(stage));
  await delay(lastsMs);
  ci.end(trouble);
}

/** Requests that are accepted after a backup are lost with it, so none is submitted until it is restored. */
async function restoreBackup({ world }: Stage, ageMs: number): Promise<void> {
  const restore = await waitFor('a backup', () => backUp(world.store.db));
  await delay(ageMs);
  await restore();
}

/** Starts a worker on an edited copy of the config. The other workers' old copies must not undo that when they restart. */
async function startOtherConfig({ world }: Stage, name: string): Promise<void> {
  const inForce = (): Promise<ConfigRow> => waitFor('the config', () => findConfigInForce(world.store.db));
  // Each time limit is a new one, since a file that landq has seen before is no edit.
  const { version } = await inForce();
  const text = (await readFile(world.configFile, 'utf8')).replace(/timeout: \d+s/, `$& ${version}ms`);
  const other = join(world.folder, 'other.yaml');
  await writeFile(other, text);
  await world.processes.get(name)?.stop();
  await world.launch(name, [], { LANDQ_CONFIG: other });
  await world.processes.get(name)?.stop();
  await world.launch(name);
  if ((await inForce()).text !== text) throw new Error('the edited config is not the one in force');
}

/** Deletes or empties a file of each stored set-up. */
async function damageSetups({ world }: Stage, { pick }: Fault): Promise<void> {
  for (const file of await glob('data/*/setups/*/files/repo/deps/library', {
    cwd: world.folder,
    absolute: true,
  })) {
    // A worker may have removed that set-up meanwhile.
    await (pick % 2 === 0 ? rm(file) : truncate(file)).catch(() => undefined);
  }
}

/** Causes one fault while `traffic` submits changes, and returns when both are over. */
export async function inject(stage: Stage, fault: Fault, traffic: () => Promise<void>): Promise<void> {
  if (fault.kind === 'CI fails') return breakCi(stage, 'outage', fault.lastsMs, traffic);
  if (fault.kind === 'CI goes silent') return breakCi(stage, 'silence', fault.lastsMs, traffic);
  if (fault.kind === 'restore a backup') return restoreBackup(stage, 2_000 + fault.lastsMs).then(traffic);
  await Promise.all([injectTimed(stage, fault), traffic()]);
}

/** The length of these faults is part of the script, not a wait for anything. */
async function injectTimed(stage: Stage, fault: Fault): Promise<void> {
  const { world, servers, direct, ci, disk } = stage;
  const { pushes } = world;
  const { lastsMs } = fault;
  const name = victim(stage, fault);
  const signal = (which: string): boolean => process.kill(Number(world.processes.get(name)?.pid), which);
  const allow = (): void => pushes.allow();

  switch (fault.kind) {
    case 'kill a worker':
      return kill(stage, [name], lastsMs);
    case 'kill both replicas':
      return kill(stage, [name.replace(/\d$/, '1'), name.replace(/\d$/, '2')], lastsMs);
    case 'freeze a worker':
      return during(
        lastsMs * FREEZE_FACTOR,
        () => signal('SIGSTOP'),
        () => signal('SIGCONT'),
      );
    case 'kill MySQL':
      return during(
        lastsMs,
        () => servers.mysql.kill(),
        () => servers.mysql.start(),
      );
    case 'kill Redis':
      return during(
        lastsMs,
        () => servers.redis.kill(),
        () => servers.redis.start(),
      );
    case 'flush Redis':
      return tellRedis(stage, 'FLUSHALL');
    case 'delay messages':
      return tellRedis(stage, 'CLIENT', 'PAUSE', lastsMs);
    case 'repeat messages':
      return repeatMessages(stage);
    case 'refuse pushes':
      return during(lastsMs, () => pushes.refuse('not now'), allow);
    case 'hang pushes':
      return during(lastsMs * FREEZE_FACTOR, () => pushes.hold('before'), allow);
    case 'lose the answer to a push':
      return during(lastsMs * FREEZE_FACTOR, () => pushes.hold('after'), allow);
    case 'builds meddle':
      return during(
        lastsMs * FREEZE_FACTOR,
        () => ci.begin('meddling'),
        () => ci.end('meddling'),
      );
    case 'damage the set-ups':
      return damageSetups(stage, fault);
    case 'fill the disk':
      return during(
        lastsMs,
        () => disk?.fill(),
        () => disk?.free(),
      );
    case 'stop a service': {
      const builder = name.replace(/.*\./, 'build.');
      await world.processes.get(builder)?.stopWithChildren();
      return void (await world.launch(builder));
    }
    case 'start another config':
      return startOtherConfig(stage, name);
    case 'push directly': {
      // They break and mend the target in turn, in a way that only stovepipe's suite sees.
      const files = { [SLOW_BAD]: direct.length % 2 === 0 ? '' : null };
      // It may lose the race against a landing, as a person's push would.
      direct.push(
        await waitFor('a direct push', () => world.repo.commit('main', files, { message: 'direct' })),
      );
      return;
    }
    default:
      throw new Error(`"${fault.kind}" has no length`);
  }
}
