import { LIMITS, requestId, UserError } from '@landq/contracts';
import { expecting, type Moment } from '@landq/forges';
import { ForAnotherBranch, requireMayMerge, submit, submitTry } from '@landq/intake';
import { cancel, type ForgeContext, setPriority } from '@landq/queue';
import { updateRequestPull } from '@landq/storage';
import { answerMisplaced, answerRefused } from '../report/answers';
import { withPullNumbers } from '../report/names';
import { inFlight } from './in-flight';
import type { Action } from './parse';
import { endOrder, giveOrder } from './standing-orders';

export interface Command {
  id: string;
  pull: number;
  author: string;
  moment: Moment;
  action: Action;
}

const USAGE = `The commands are "/land", "/land SHA", "/land auto", "/land priority", "/land priority N" (up to ${LIMITS.priority}), "/land cancel", "/try" and "/try SHA".`;

const refusal = (message: string): UserError => new UserError('invalid', message);

/** Returns the pull request's head, and a check that refuses any other commit than the one that the command means. */
async function meantCommit(
  queueContext: ForgeContext,
  { pull, moment, action }: Command,
  sha: string | undefined,
): Promise<{ head?: string; check(change: { sha?: string }): void }> {
  const forge = await queueContext.forge();
  const found = await forge.pull(pull);
  const { sha: head, fork } = found ?? {};
  // A fork's author must not be able to swap the code that a writer saw, and could make a commit to fit a short ID.
  if (found && fork && sha !== head && (await forge.wasPushedAfter(found, moment))) {
    throw refusal(
      `The fork was pushed to after the command was given. If ${head} is what you mean, write "/${action.kind} ${head}".`,
    );
  }
  function check(change: { sha?: string }): void {
    const unmet = [sha, fork ? head : undefined].find((meant) => meant && !change.sha?.startsWith(meant));
    if (unmet) throw refusal(`#${pull} is at ${change.sha}, not at ${unmet}.`);
  }
  check({ sha: head });
  return { head, check };
}

async function land(
  queueContext: ForgeContext,
  command: Command,
  { priority, sha, isAuto }: Extract<Action, { kind: 'land' }>,
): Promise<void> {
  const { db, queue } = queueContext;
  const { id, pull, author, moment } = command;
  const byLabel = moment.kind === 'label';
  await requireMayMerge(queueContext, author);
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
  if (isAuto)
    await giveOrder(queueContext, pull, author, { ...request, priority: priority ?? request.priority });
}

async function carryOut(queueContext: ForgeContext, command: Command): Promise<void> {
  const { pull, author, action } = command;
  const mayWrite = author !== '' && (await (await queueContext.forge()).mayWrite(author));
  if (action.kind === 'misplaced') {
    // Anyone may talk about a command, and nobody needs a hint on a pull request that is in the queue.
    if (mayWrite && (await inFlight(queueContext, pull)).length === 0)
      await answerMisplaced(queueContext, command, action.word);
    return;
  }
  if (!mayWrite) throw refusal(`${author} may not write to this repository, so landq did nothing.`);
  if (action.kind === 'unclear') throw refusal(USAGE);
  if (action.kind === 'land') return land(queueContext, command, action);
  if (action.kind === 'try') {
    const { check } = await meantCommit(queueContext, command, action.sha);
    return void (await submitTry(queueContext, [`#${pull}`], author, {
      command: { id: command.id, pull, check },
    }));
  }

  const open = await inFlight(queueContext, pull);
  const hadOrder = await endOrder(queueContext, pull);
  if (open.length === 0 && !hadOrder) throw refusal('It is not in the queue, so there is nothing to cancel.');
  for (const { n } of open) await cancel(queueContext, n, author);
}

/** A command goes to the queue of its branch if there is one, so here another branch is one that has none. */
const explanationOf = (error: UserError): string =>
  error instanceof ForAnotherBranch
    ? `${error.branch} has no queue. Change the base to ${error.target}, or ask whoever runs landq to add a queue for ${error.branch}.`
    : error.message;

/** A command that cannot be carried out is answered in a new comment. */
export async function executeCommand(queueContext: ForgeContext, command: Command): Promise<void> {
  try {
    await carryOut(queueContext, command);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    await answerRefused(queueContext, command, await withPullNumbers(queueContext, explanationOf(error)));
    if (command.moment.kind !== 'label') return;
    const forge = await queueContext.forge();
    await forge.removeLabel(command.pull, queueContext.config.forge.label).catch(expecting(403, 404, 422));
  }
}
