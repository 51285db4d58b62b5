import { messageOf } from '@landq/faults';
import { ForgeFault } from '@landq/forges';
import type { ForgeRepository } from '@landq/queue';
import type { Context } from '@landq/worker';
import { attemptEach } from './attempt';
import { stopBuilds, watchChecks } from './checks';
import { takeCommands } from './commands/take';
import { reportOnPulls } from './report/report';
import { reviewPulls } from './review';

const attemptAll = (steps: (() => Promise<void>)[]): Promise<void> => attemptEach(steps, (step) => step());

/** Reads all that may have changed on the forge. A webhook only asks for this, so it can be lost, late or repeated. */
async function read(repository: ForgeRepository, context: Context): Promise<void> {
  const { db, queue } = repository;
  const note = (fault: string | null): Promise<unknown> =>
    db.run('UPDATE forge_states SET polled_at = ?, fault = ? WHERE queue = ?', [Date.now(), fault, queue]);
  try {
    await attemptAll([
      () => watchChecks(repository),
      () => takeCommands(repository, context),
      () => reviewPulls(repository),
    ]);
    await note(null);
  } catch (error) {
    await note(error instanceof ForgeFault ? messageOf(error) : null);
    throw error;
  }
}

/** Brings the forge up to date with the queue. */
export const tellingRound = (repository: ForgeRepository, context: Context): Promise<void> =>
  attemptAll([() => stopBuilds(repository), () => reportOnPulls(repository, context.log)]);

export const fullRound = (repository: ForgeRepository, context: Context): Promise<void> =>
  attemptAll([() => read(repository, context), () => tellingRound(repository, context)]);
