import { LIMITS, requestId, UserError } from '@landq/contracts';
import { expecting } from '@landq/forges';
import { submit, submitTry } from '@landq/intake';
import { cancel, type ForgeContext, setPriority } from '@landq/queue';
import {
  findLinkedRequests,
  listUnsettledRequestPulls,
  type RequestRow,
  updateRequestPull,
} from '@landq/storage';
import { answerRefused } from '../report/answers';
import { withPullNumbers } from '../report/names';
import type { Action } from './parse';

export interface Command {
  id: string;
  pull: number;
  author: string;
  createdAt: number;
  action: Action;
  byLabel: boolean;
}

const USAGE = `The commands are "/land", "/land SHA", "/land priority", "/land priority N" (up to ${LIMITS.priority}), "/land cancel", "/try" and "/try SHA".`;

const refusal = (message: string): UserError => new UserError('invalid', message);

async function inFlight({ db, queue }: ForgeContext, pull: number): Promise<RequestRow[]> {
  const links = (await listUnsettledRequestPulls(db, queue)).filter((link) => link.pull === pull);
  return (await findLinkedRequests(db, queue, links)).filter(({ ending }) => !ending);
}

/** Returns the pull request's head, and a check that refuses any other commit than the one that the command means. */
async function meantCommit(
  queueContext: ForgeContext,
  { pull, createdAt, action }: Command,
  sha: string | undefined,
): Promise<{ head?: string; check(change: { sha?: string }): void }> {
  const { sha: head, fork, pushedAt = 0 } = (await (await queueContext.forge()).pull(pull)) ?? {};
  // A fork's author has no write access, and must not be able to add code after a writer has approved it.
  if (fork && !sha && pushedAt > createdAt) {
    throw refusal(
      `The fork was pushed to after the command was given. If ${head} is what you mean, write "/${action.kind} ${head}".`,
    );
  }
  const meant = sha ?? (fork ? head : undefined);
  function check(change: { sha?: string }): void {
    if (meant && !change.sha?.startsWith(meant))
      throw refusal(`#${pull} is at ${change.sha}, not at ${meant}.`);
  }
  check({ sha: head });
  return { head, check };
}

async function land(
  queueContext: ForgeContext,
  command: Command,
  { priority, sha }: Extract<Action, { kind: 'land' }>,
): Promise<void> {
  const { db, queue } = queueContext;
  const { id, pull, author, byLabel } = command;
  const { head, check } = await meantCommit(queueContext, command, sha);
  // It may be in the line already as part of a stack.
  let request = (await inFlight(queueContext, pull)).find(({ changes }) =>
    changes.some((change) => change.sha === head),
  );

  const submission = {
    changes: [`#${pull}`],
    priority,
    idempotencyKey: `forge ${queueContext.config.forge.repo} ${id}`,
  };
  request ??= (await submit(queueContext, submission, author, { check, onForge: { pull, byLabel } })).request;
  if (!request.changes.some((change) => change.pull?.number === pull)) {
    throw refusal(`Its commit is in the queue already, as ${requestId(queue, request.n)}.`);
  }
  if (priority !== undefined && priority !== request.priority)
    await setPriority(queueContext, request.n, priority, { actor: author });
  if (byLabel) await updateRequestPull(db, { queue, pull, request: request.n }, { byLabel });
}

async function carryOut(queueContext: ForgeContext, command: Command): Promise<void> {
  const { pull, author, action } = command;
  if (!author || !(await (await queueContext.forge()).mayWrite(author))) {
    throw refusal(`${author} may not write to this repository, so landq did nothing.`);
  }
  if (action.kind === 'unclear') throw refusal(USAGE);
  if (action.kind === 'land') return land(queueContext, command, action);
  if (action.kind === 'try') {
    const { check } = await meantCommit(queueContext, command, action.sha);
    return void (await submitTry(queueContext, [`#${pull}`], author, {
      command: { id: command.id, pull, check },
    }));
  }

  const open = await inFlight(queueContext, pull);
  if (open.length === 0) throw refusal('It is not in the queue, so there is nothing to cancel.');
  for (const { n } of open) await cancel(queueContext, n, author);
}

/** A command that cannot be carried out is answered in a new comment. */
export async function executeCommand(queueContext: ForgeContext, command: Command): Promise<void> {
  try {
    await carryOut(queueContext, command);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    await answerRefused(queueContext, command, await withPullNumbers(queueContext, error.message));
    if (!command.byLabel) return;
    const forge = await queueContext.forge();
    await forge.removeLabel(command.pull, queueContext.config.forge.label).catch(expecting(403, 404, 422));
  }
}
