import type { Driver } from '../driver';

/** A dead letter that pauses the queue until it is resumed. */
export async function pauseByDeadLetter(paused: Driver): Promise<void> {
  await paused.whileRefusing('INSERT ON builds', 'TRUE', async () => {
    await paused.land('waiting');
    await paused.stores('dead_letters WHERE queue = ? AND awaits_resume');
  });
}

/** A force push stops a validation, and stovepipe is killed before it can record that. */
export async function leaveValidationStopping(paused: Driver, kill: () => Promise<void>): Promise<void> {
  const start = await paused.repo.tip();
  const dropped = await paused.push('dropped', { 'verify-HOLD-never': '' });
  await paused.validation(dropped);
  await paused.whileRefusing('UPDATE ON validations', "NEW.status = 'cancelled'", async () => {
    await paused.push('rewritten', undefined, start);
    await paused.validation(dropped, 'stopping');
    await kill();
  });
}
