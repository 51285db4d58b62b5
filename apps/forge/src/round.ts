import { attemptEach, messageOf } from '@landq/faults';
import { ForgeFault } from '@landq/forges';
import { buildsOf, type ForgeContext } from '@landq/queue';
import { superviseJobs } from '@landq/runs';
import { type StartedJob, updateForgeState } from '@landq/storage';
import { hasVerify, validationsOf } from '@landq/stovepipe';
import type { Context, QueueContext } from '@landq/worker';
import type { Logger } from 'pino';
import { readCommands } from './commands/read';
import { followOrders } from './commands/standing-orders';
import { answerTries } from './report/answers';
import { reportOnPulls } from './report/report';
import { reviewPulls } from './review';

const attemptAll = (steps: (() => Promise<void>)[]): Promise<void> => attemptEach(steps, (step) => step());

/** Looks at the builds and validations whose results are checks on the forge. */
function superviseOnForge(
  queueContext: QueueContext,
  log: Logger,
  status: StartedJob['status'],
): Promise<void> {
  const owners = [buildsOf(queueContext), ...(hasVerify(queueContext) ? [validationsOf(queueContext)] : [])];
  return attemptEach(owners, (owner) => superviseJobs(owner, log, { onForge: true, statuses: [status] }));
}

/** Reads everything that may have changed on the forge. A webhook only triggers this, so it may be lost or repeated. */
async function readRound(queueContext: ForgeContext, context: Context): Promise<void> {
  const { db, queue } = queueContext;
  const recordPoll = async (fault: string | null): Promise<void> =>
    updateForgeState(db, queue, {
      polledAt: Date.now(),
      fault,
      callsLeft: (await queueContext.forge()).callsLeft() ?? null,
    });
  try {
    await attemptAll([
      () => superviseOnForge(queueContext, context.log, 'running'),
      () => readCommands(queueContext, context),
      () => followOrders(queueContext, context.log),
      () => reviewPulls(queueContext),
    ]);
    await recordPoll(null);
  } catch (error) {
    await recordPoll(error instanceof ForgeFault ? messageOf(error) : null);
    throw error;
  }
}

/** Brings the forge up to date with the queue. */
export const writeRound = (queueContext: ForgeContext, context: Context): Promise<void> =>
  attemptAll([
    () => superviseOnForge(queueContext, context.log, 'stopping'),
    () => reportOnPulls(queueContext, context),
    () => answerTries(queueContext, context.config.publicUrl),
  ]);

export const fullRound = (queueContext: ForgeContext, context: Context): Promise<void> =>
  attemptAll([() => readRound(queueContext, context), () => writeRound(queueContext, context)]);
