import { isDeepStrictEqual } from 'node:util';
import type { Config, QueueConfig } from '@landq/config';
import { isFailure } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { repoOf } from '@landq/queue';
import { getQueue, listLiveBuilds } from '@landq/storage';
import { settingsOf } from '@landq/worker';

const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The paths of the keys that differ. Values are left out, since a URL may hold a password. */
export function changedKeys(before: unknown, after: unknown, path: string[] = []): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (!isMapping(before) || !isMapping(after)) return [path.join('.')];
  return Object.keys({ ...before, ...after }).flatMap((key) =>
    changedKeys(before[key], after[key], [...path, key]),
  );
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

async function voidedIn(
  db: Sql,
  queue: string,
  before: QueueConfig,
  after: QueueConfig | undefined,
): Promise<string[]> {
  const { inFlight, destination, defaultBranch } = await getQueue(db, queue);
  const rejects = (cause: string): string[] =>
    inFlight === 0 ? [] : [`${queue} ${cause}, which rejects its ${counted(inFlight, 'request')} in flight.`];
  if (!after) return rejects('leaves the config');
  if (repoOf(before) !== repoOf(after)) return rejects('moves to another repository');
  const present = destination?.target ?? before.target ?? defaultBranch?.replace('refs/heads/', '');
  if (after.target !== before.target && after.target !== present)
    return rejects(
      after.target
        ? `moves to the target ${after.target}`
        : "moves to the remote's default branch, if that is another",
    );
  if (settingsOf(before) === settingsOf(after)) return [];

  const builds = (await listLiveBuilds(db, queue)).filter(
    ({ status }) => status === 'running' || status === 'passed' || isFailure(status),
  );
  const running = builds.filter(({ status }) => status === 'running').length;
  if (builds.length === 0) return [];
  return [
    `${queue} gets another "build" or "scopes", which voids ${counted(running, 'running build')} and ${counted(builds.length - running, 'result')}. Its requests are built again.`,
  ];
}

/** Says what would be lost if `after` came into force now. */
export async function voidedBy(db: Sql, before: Config, after: Config): Promise<string[]> {
  const voids: string[] = [];
  for (const [queue, config] of Object.entries(before.queues))
    voids.push(...(await voidedIn(db, queue, config, after.queues[queue])));
  if (before.agents && !isDeepStrictEqual(before.agents, after.agents))
    voids.push('"agents" changes, which restarts every agent, in the middle of its turn if it has one.');
  const [was, is] = [before.signIn, after.signIn];
  if (was && (was.url !== is?.url || was.clientId !== is.clientId))
    voids.push('"signIn" changes, so everybody must sign in again.');
  return voids;
}
