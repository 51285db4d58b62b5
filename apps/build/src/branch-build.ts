import { TransientFault } from '@landq/faults';
import { recordResult, startBuild } from '@landq/queue';
import { type BuildRow, builds, withQueueLock } from '@landq/storage';
import { queueTimer, type Repository } from '@landq/worker';
import type { Subject } from './start-build';

/** Hands a candidate to outside CI as a branch under `landq/`. */
export async function startBranchBuild(
  repository: Repository,
  { n }: BuildRow,
  subject: Subject,
): Promise<void> {
  const { db, queue, remote, config } = repository;
  const ref = `refs/heads/landq/${queue}/${n}`;
  // Stored first, so that the branch is cleaned up, and an early report understood, whatever happens next.
  const wanted = await withQueueLock(db, queue, async ({ tx, now }) => {
    const build = await builds.get(tx, queue, n);
    if (build.status !== 'queued') return false;
    await builds.update(tx, build, {
      ...subject,
      ref,
      refOnRemote: true,
      deadline: now + config.build.timeout,
    });
    return true;
  });
  if (!wanted) return;

  const pushed = await remote.push(ref, subject.headSha);
  if (pushed.kind !== 'pushed') {
    const said = 'message' in pushed ? pushed.message : 'the branch moved';
    throw new TransientFault(`the remote did not take the branch landq/${queue}/${n}: ${said}`);
  }

  await withQueueLock(db, queue, async (locked) => {
    const build = await builds.get(locked.tx, queue, n);
    if (build.status === 'queued')
      await startBuild(locked, build, { deadline: locked.now + config.build.timeout });
    // It may have been cancelled, and cleaned up after, before the branch arrived.
    else if (!build.refOnRemote) await builds.update(locked.tx, build, { refOnRemote: true });
  });
}

/** A build that was cancelled while its branch was being pushed has stopped, if the branch never got there. */
export async function settleUnstarted(repository: Repository, { n, ref }: BuildRow): Promise<void> {
  if (ref && (await repository.remote.refs([ref])).has(ref)) return;
  await recordResult(repository, n, { status: 'cancelled' });
}

export const removeBranches = queueTimer(
  'removing candidate branches',
  ({ config }) => config.pollInterval,
  async ({ db, queue, remote }) => {
    const spent = await builds.pick(
      db,
      ['n', 'ref'],
      'WHERE queue = ? AND ref_on_remote = TRUE AND NOT live LIMIT 200',
      [queue],
    );
    if (spent.length === 0) return;
    await remote.deleteRefs(spent.flatMap(({ ref }) => ref ?? []));
    await db.run('UPDATE builds SET ref_on_remote = FALSE WHERE queue = ? AND n IN (?)', [
      queue,
      spent.map(({ n }) => n),
    ]);
  },
);
