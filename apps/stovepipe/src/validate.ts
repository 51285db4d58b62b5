import { formatDuration } from '@landq/config';
import { validationPlanned } from '@landq/contracts';
import { TransientFault } from '@landq/faults';
import { EVERY_SCOPE } from '@landq/planner';
import { LAPSED, startLeasedCommand } from '@landq/runs';
import { type LockedQueue, withQueueLock } from '@landq/storage';
import { advance, endValidation, type ValidationRow, validations } from '@landq/stovepipe';
import { defineEffect } from '@landq/worker';
import { noticeHead } from './notice';
import { onPipe, pipeTimer, verified, type VerifiedRepository } from './verified';

async function scopesOf(
  { analyser }: VerifiedRepository,
  { covers, baseSha, headSha }: ValidationRow,
): Promise<string[]> {
  if (covers) return covers;
  const affected = baseSha
    ? (await analyser.affected({ target: headSha, from: baseSha, to: headSha })).scopes
    : [];
  return affected.length > 0 ? affected : [EVERY_SCOPE];
}

async function fetchCommits(
  repository: VerifiedRepository,
  { headSha, baseSha }: ValidationRow,
): Promise<void> {
  const gone = await repository.remote.fetch([{ sha: headSha }, { sha: baseSha ?? headSha }]);
  if (gone.size === 0) return;
  // Noticing the rewrite cancels this validation.
  await noticeHead(repository);
  throw new TransientFault('the commit to validate has left the remote');
}

/** Its dead letter has been redriven, so the commit is tried afresh. */
const forgive = (repository: VerifiedRepository, run: ValidationRow): Promise<void> =>
  onPipe(repository, async (pipe) => {
    await validations.update(pipe.locked.tx, run, { status: 'lost' });
    await advance(pipe);
  });

export const startValidation = defineEffect(validationPlanned, async ({ queue, validation: n }, context) => {
  const repository = verified(context, queue);
  const run = await validations.find(context.db, queue, n);
  if (run?.status === 'error') return forgive(repository, run);
  if (run?.status !== 'queued') return;

  await fetchCommits(repository, run);
  const covers = await scopesOf(repository, run);
  const { command, timeout } = repository.config.verify;
  async function claim({ tx, now }: LockedQueue): Promise<boolean> {
    const stored = await validations.get(tx, queue, n);
    if (stored.status !== 'queued') return false;
    await validations.update(tx, stored, {
      status: 'running',
      covers,
      deadline: command ? null : now + timeout,
    });
    return true;
  }
  if (!command) return void (await withQueueLock(context.db, queue, claim));

  await startLeasedCommand(context, {
    kind: 'validation',
    queue,
    n,
    command,
    timeoutMs: timeout,
    subject: { name: `verify-${n}`, headSha: run.headSha, baseSha: run.baseSha ?? '', scopes: covers },
    claim,
    record: (result) => onPipe(repository, (pipe) => endValidation(pipe, n, { ...result, covers })),
  });
});

const ABANDONED = `WHERE queue = ? AND ended_at IS NULL AND (${LAPSED} OR deadline < ?)`;

/** Silence is no verdict, whether a worker died or outside CI never answered: the commit is tried again. */
export const freeAbandonedSlots = pipeTimer(
  'freeing validation slots',
  async (repository) => {
    const { db, queue, config } = repository;
    if ((await validations.pick(db, ['n'], ABANDONED, [queue, Date.now()])).length === 0) return;
    await onPipe(repository, async (pipe) => {
      for (const { n, deadline } of await validations.select(pipe.locked.tx, `${ABANDONED} FOR UPDATE`, [
        queue,
        Date.now(),
      ])) {
        const detail = deadline
          ? `CI reported no result within ${formatDuration(config.verify.timeout)}`
          : 'its worker stopped answering';
        await endValidation(pipe, n, { status: 'lost', detail });
      }
    });
  },
  500,
);
