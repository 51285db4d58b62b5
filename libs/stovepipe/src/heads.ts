import { CHANNELS, validationId } from '@landq/contracts';
import { notify } from '@landq/platform-publish';
import { advance } from './advance';
import type { Pipe } from './pipe';
import { noteGreen } from './results';
import { type CommitRow, stovepipes, targetCommits, validations } from './tables';

export type Step = Pick<CommitRow, 'sha' | 'parent' | 'subject' | 'author' | 'request' | 'behind'>;

export interface NewHead {
  /** Oldest first; the last is the head. */
  steps: Step[];
  /** The old head is not beneath it. */
  rewritten: boolean;
  unseenLanding: number;
}

/** What has left the target must not become its last green commit. */
async function stopValidations({ locked: { tx, queue, now } }: Pipe): Promise<void> {
  for (const run of await validations.select(tx, 'WHERE queue = ? AND ended_at IS NULL', [queue])) {
    await validations.update(
      tx,
      run,
      run.status === 'queued' ? { status: 'cancelled', endedAt: now } : { status: 'stopping' },
    );
    notify(tx, CHANNELS.buildStopping, validationId(queue, run.n));
  }
}

/** A force push can bring a commit back, and it keeps the verdict that it had. */
async function recallVerdicts(pipe: Pipe, from: number): Promise<void> {
  const { tx, queue } = pipe.locked;
  const known = await tx.rows<{ n: number; first: number }>(
    `SELECT fresh.n, MIN(seen.n) AS first FROM target_commits fresh
     JOIN target_commits seen ON seen.queue = fresh.queue AND seen.sha = fresh.sha AND seen.verdict IS NOT NULL
     WHERE fresh.queue = ? AND fresh.n >= ? GROUP BY fresh.n ORDER BY fresh.n`,
    [queue, from],
  );
  for (const { n, first } of known) {
    const { verdict, validation, covers, redScopes, culprit, decidedAt } = await targetCommits.get(
      tx,
      queue,
      first,
    );
    const commit = await targetCommits.get(tx, queue, n);
    await targetCommits.update(tx, commit, {
      verdict,
      validation,
      covers,
      redScopes: redScopes ?? covers,
      culprit,
      decidedAt,
    });
    if (verdict === 'green') await noteGreen(pipe, commit);
  }
}

export async function recordHead(pipe: Pipe, { steps, rewritten, unseenLanding }: NewHead): Promise<void> {
  const { locked, state } = pipe;
  const { tx, queue, now } = locked;
  const from = state.lastCommit + 1;
  await targetCommits.insert(
    tx,
    ...steps.map((step, index) => ({ ...step, queue, n: from + index, createdAt: now })),
  );
  await stovepipes.update(tx, state, {
    head: steps.at(-1)?.sha,
    lastCommit: state.lastCommit + steps.length,
    unseenLanding,
    ...(rewritten && { since: from, floor: 0 }),
  });
  if (rewritten) await stopValidations(pipe);
  await recallVerdicts(pipe, from);
  await advance(pipe);
}
