import { setTimeout as delay } from 'node:timers/promises';
import { type DeadLetter, listMessages, redrive } from '@landq/platform-consume';
import type { Servers } from '@landq/servers';
import { waitFor } from '@landq/testing';
import { Redis } from 'ioredis';
import type { World } from '../support';
import type { Fault } from './script';

export interface Stage {
  world: World;
  servers: Required<Servers>;
  /** The commits that were pushed directly to the target. */
  direct: string[];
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

/** Causes one fault, and returns when it is over. Its length is part of the script, not a wait for anything. */
export async function inject(stage: Stage, fault: Fault): Promise<void> {
  const { world, servers, direct } = stage;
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
    case 'push directly': {
      // They break and mend the target in turn, in a way that only stovepipe's suite sees.
      const files = { [SLOW_BAD]: direct.length % 2 === 0 ? '' : null };
      // It may lose the race against a landing, as a person's push would.
      direct.push(
        await waitFor('a direct push', () => world.repo.commit('main', files, { message: 'direct' })),
      );
    }
  }
}
