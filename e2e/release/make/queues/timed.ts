import type { Driver } from '../driver';

const whileValidationsFail = (timed: Driver, subject: string): Promise<void> =>
  timed.whileRefusing('UPDATE ON validations', "NEW.status = 'running'", async () =>
    timed.validation(await timed.push(subject), 'error'),
  );

/** A build and a validation that time out, and validations that become dead letters. It needs a short timeout. */
export async function timedHistory(timed: Driver): Promise<void> {
  await timed.ended(await timed.land('hangs', { 'build-HOLD-never': '' }));
  await timed.tipIs('green');

  await whileValidationsFail(timed, 'redriven');
  await timed.api.redrive(Number((await timed.api.deadLetters()).items[0]?.id));
  await timed.tipIs('green');
  await whileValidationsFail(timed, 'given-up');

  await timed.validation(await timed.push('hangs', { 'verify-HOLD-never': '' }), 'timed-out');
  await timed.push('fix', { 'verify-HOLD-never': null });
  await timed.tipIs('green');
}
