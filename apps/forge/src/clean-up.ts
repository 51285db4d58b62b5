import { hasForge } from '@landq/queue';
import { requestPulls } from '@landq/storage';
import { queueTimer, type Repository, type Service } from '@landq/worker';

const STEP = 200;

async function forget({ db, queue, remote }: Repository, before: number): Promise<void> {
  for (;;) {
    const old = await requestPulls.select(db, 'WHERE queue = ? AND settled_at < ? LIMIT ?', [
      queue,
      before,
      STEP,
    ]);
    if (old.length === 0) break;
    const refs = new Set(old.flatMap(({ keptRef }) => keptRef ?? []));
    if (refs.size > 0) await remote.deleteRefs([...refs]);
    await db.run('DELETE FROM request_pulls WHERE queue = ? AND (pull, request) IN (?)', [
      queue,
      old.map(({ pull, request }) => [pull, request]),
    ]);
  }
  // Its comment is found again by its mark, if the pull request ever comes back.
  await db.run(
    `DELETE FROM pull_reports WHERE queue = ? AND reply_due = FALSE AND updated_at < ?
     AND pull NOT IN (SELECT pull FROM request_pulls WHERE queue = ?)`,
    [queue, before, queue],
  );
}

/** What is known of a pull request, and its failed candidate on the remote, go after `keep.logs`. */
export const forgetOldPulls: Service = (context) => {
  const keepMs = context.config.keep.logs;
  const timer = queueTimer('forgetting old pull requests', Math.min(60_000, keepMs / 2), (repository) =>
    forget(repository, Date.now() - keepMs),
  );
  return timer({ ...context, repositories: context.repositories.filter(hasForge) });
};
