import { deleteInSteps } from '@landq/database';
import { stovepipes, validationRun, validations } from '@landq/stovepipe';
import type { Service } from '@landq/worker';
import { pipeTimer, type VerifiedRepository } from './verified';

/** Verdicts stay for good. Validations, their logs and the skipped commits go once the search is past them. */
async function forget({ db, queue }: VerifiedRepository, before: number): Promise<void> {
  const { floor, since } = await stovepipes.get(db, queue);
  const key = [queue, Math.max(floor, since), before];
  const spent = await validations.pick(
    db,
    ['n'],
    'WHERE queue = ? AND commit_n <= ? AND ended_at < ? LIMIT 500',
    key,
  );
  for (const { n } of spent) {
    await deleteInSteps(db, 'log_chunks WHERE queue = ? AND run = ?', [queue, validationRun(n)]);
    await db.run('DELETE FROM validations WHERE queue = ? AND n = ?', [queue, n]);
  }
  await deleteInSteps(
    db,
    `target_commits WHERE queue = ? AND n < ? AND verdict IS NULL AND created_at < ? AND NOT EXISTS (
       SELECT 1 FROM validations WHERE validations.queue = target_commits.queue AND commit_n = target_commits.n)`,
    key,
  );
}

export const forgetOldValidations: Service = (context) => {
  const keepMs = context.config.keep.logs;
  const timer = pipeTimer(
    'forgetting old validations',
    (repository) => forget(repository, Date.now() - keepMs),
    Math.min(60_000, keepMs / 2),
  );
  return timer(context);
};
