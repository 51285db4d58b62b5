import { isDeepStrictEqual } from 'node:util';
import { type Config, type QueueConfig, settingsOf } from '@landq/config';
import { isFailure } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { canonicalUrl } from '@landq/git';
import { ranUnder } from '@landq/queue';
import { getQueue, listLiveJobs } from '@landq/storage';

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
  if (canonicalUrl(before.repo) !== canonicalUrl(after.repo)) return rejects('moves to another repository');
  const present = destination?.target ?? before.target ?? defaultBranch?.replace('refs/heads/', '');
  if (after.target !== before.target && after.target !== present)
    return rejects(
      after.target
        ? `moves to the target ${after.target}`
        : "moves to the remote's default branch, if that is another",
    );
  if (settingsOf(before) === settingsOf(after)) return [];

  const isKept = ranUnder(after);
  const jobs = (await listLiveJobs(db, queue)).filter(
    (job) => !isKept(job) && (job.status === 'running' || job.status === 'passed' || isFailure(job.status)),
  );
  const running = jobs.filter(({ status }) => status === 'running').length;
  if (jobs.length === 0) return [];
  const lost = `${counted(running, before.build.jobs ? 'running job' : 'running build')} and ${counted(jobs.length - running, 'result')}`;
  return [
    `${queue} gets another "build" or "scopes", which voids ${lost}. ${after.build.jobs ? 'Those jobs run again' : 'Its requests are built again'}.`,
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
