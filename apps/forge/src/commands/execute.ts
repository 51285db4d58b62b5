import { LIMITS, requestId, UserError } from '@landq/contracts';
import { expecting } from '@landq/forges';
import { cancel, type ForgeRepository, setPriority, submit } from '@landq/queue';
import {
  findRequests,
  listUnsettledRequestPulls,
  type RequestRow,
  storeCommandReply,
  updateRequestPull,
} from '@landq/storage';
import type { Action } from './parse';

export interface Command {
  id: string;
  pull: number;
  author: string;
  createdAt: number;
  action: Action;
  byLabel: boolean;
}

const USAGE = `The commands are "/land", "/land SHA", "/land priority", "/land priority N" (up to ${LIMITS.priority}) and "/land cancel".`;

const refusal = (message: string): UserError => new UserError('invalid', message);

async function inFlight({ db, queue }: ForgeRepository, pull: number): Promise<RequestRow[]> {
  const links = (await listUnsettledRequestPulls(db, queue)).filter((link) => link.pull === pull);
  return (
    await findRequests(
      db,
      queue,
      links.map(({ request }) => request),
    )
  ).filter(({ ending }) => !ending);
}

async function land(
  repository: ForgeRepository,
  command: Command,
  { priority, sha }: Extract<Action, { kind: 'land' }>,
): Promise<void> {
  const { db, queue } = repository;
  const { id, pull, author, byLabel } = command;
  const { sha: head, fork, pushedAt = 0 } = (await (await repository.forge()).pull(pull)) ?? {};
  // A fork's author has no write access, and must not be able to add code after a writer has approved it.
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
  if (byLabel) await updateRequestPull(db, { queue, pull, request: request.n }, { byLabel });
}

async function carryOut(repository: ForgeRepository, command: Command): Promise<void> {
  const { pull, author, action } = command;
  if (!author || !(await (await repository.forge()).mayWrite(author))) {
    throw refusal(`${author} may not write to this repository, so landq did nothing.`);
  }
  if (action.kind === 'unclear') throw refusal(USAGE);
  if (action.kind === 'land') return land(repository, command, action);

  const open = await inFlight(repository, pull);
  if (open.length === 0) throw refusal('It is not in the queue, so there is nothing to cancel.');
  for (const { n } of open) await cancel(repository, n, author);
}

/** A command that cannot be carried out is answered in landq's comment. */
export async function executeCommand(repository: ForgeRepository, command: Command): Promise<void> {
  const { db, queue, config } = repository;
  let reply: string | null = null;
  try {
    await carryOut(repository, command);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    reply = error.message;
    if (command.byLabel) {
      const forge = await repository.forge();
      await forge.removeLabel(command.pull, config.forge.label).catch(expecting(403, 404, 422));
    }
  }
  await storeCommandReply(db, queue, command.pull, reply);
}
