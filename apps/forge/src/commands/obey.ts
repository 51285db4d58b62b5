import { LIMITS, replan, requestId, UserError } from '@landq/contracts';
import { expecting } from '@landq/forges';
import { publish } from '@landq/platform-publish';
import { cancel, type ForgeRepository, requestsNumbered, submit } from '@landq/queue';
import { requestPulls, type RequestRow, requests, withQueueLock } from '@landq/storage';
import type { Order } from './parse';

export interface Command {
  id: string;
  pull: number;
  author: string;
  createdAt: number;
  order: Order;
  byLabel: boolean;
}

const USAGE = `The commands are "/land", "/land SHA", "/land priority", "/land priority N" (up to ${LIMITS.priority}) and "/land cancel".`;

const refusal = (message: string): UserError => new UserError('invalid', message);

async function inFlight({ db, queue }: ForgeRepository, pull: number): Promise<RequestRow[]> {
  const links = await requestPulls.select(db, 'WHERE queue = ? AND pull = ? AND settled_at IS NULL', [
    queue,
    pull,
  ]);
  return (
    await requestsNumbered(
      db,
      queue,
      links.map(({ request }) => request),
    )
  ).filter(({ ending }) => !ending);
}

function setPriority({ db, queue }: ForgeRepository, n: number, priority: number): Promise<void> {
  return withQueueLock(db, queue, async ({ tx, state }) => {
    await requests.update(tx, await requests.get(tx, queue, n), { priority });
    await tx.run('UPDATE batches SET priority = ? WHERE queue = ? AND n = ?', [priority, queue, n]);
    await publish(tx, replan, { queue, cause: ['priority', ++state.lastOccasion] });
  });
}

async function land(
  repository: ForgeRepository,
  command: Command,
  { priority, sha }: Extract<Order, { kind: 'land' }>,
): Promise<void> {
  const { db, queue } = repository;
  const { id, pull, author, byLabel } = command;
  const { sha: head, fork, pushedAt = 0 } = (await (await repository.forge()).pull(pull)) ?? {};
  // Its author is a stranger, who must not slip code in behind a writer's word.
  if (fork && !sha && pushedAt > command.createdAt) {
    throw refusal(
      `The fork was pushed to after the command was given. If ${head} is what you mean, write "/land ${head}".`,
    );
  }
  const meant = sha ?? (fork ? head : undefined);
  // It may be in the line already as part of a stack.
  let request = (await inFlight(repository, pull)).find(({ changes }) =>
    changes.some((change) => change.sha === head),
  );
  const refuseOther = (pinned?: string): void => {
    if (meant && !pinned?.startsWith(meant)) throw refusal(`#${pull} is at ${pinned}, not at ${meant}.`);
  };
  refuseOther(head);

  const submission = {
    changes: [`#${pull}`],
    priority,
    idempotencyKey: `forge ${repository.config.forge.repo} ${id}`,
  };
  request ??= (await submit(repository, submission, author, ({ sha }) => refuseOther(sha))).request;
  if (!request.changes.some((change) => change.pull?.number === pull)) {
    throw refusal(`Its commit is in the queue already, as ${requestId(queue, request.n)}.`);
  }
  if (priority !== undefined && priority !== request.priority)
    await setPriority(repository, request.n, priority);
  if (byLabel) await requestPulls.update(db, await requestPulls.get(db, queue, pull, request.n), { byLabel });
}

async function carryOut(repository: ForgeRepository, command: Command): Promise<void> {
  const { pull, author, order } = command;
  if (!author || !(await (await repository.forge()).mayWrite(author))) {
    throw refusal(`${author} may not write to this repository, so landq did nothing.`);
  }
  if (order.kind === 'unclear') throw refusal(USAGE);
  if (order.kind === 'land') return land(repository, command, order);

  const open = await inFlight(repository, pull);
  if (open.length === 0) throw refusal('It is not in the queue, so there is nothing to cancel.');
  for (const { n } of open) await cancel(repository, n, author);
}

/** A command that cannot be carried out is answered in landq's comment. */
export async function obey(repository: ForgeRepository, command: Command): Promise<void> {
  const { db, queue, config } = repository;
  let reply: string | null = null;
  try {
    await carryOut(repository, command);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    reply = error.message;
    if (command.byLabel)
      await (
        await repository.forge()
      )
        .removeLabel(command.pull, config.forge.label)
        .catch(expecting(403, 404, 422));
  }
  const now = Date.now();
  await db.run(
    `INSERT INTO pull_reports (queue, pull, reply, replied_at, reply_due, updated_at) VALUES (?)
     ON DUPLICATE KEY UPDATE reply = VALUES(reply), replied_at = VALUES(replied_at), reply_due = TRUE`,
    [[queue, command.pull, reply, now, true, now]],
  );
}
