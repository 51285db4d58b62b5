import { validationPlanned } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { askToStop } from '@landq/runs';
import {
  insertValidation,
  listOpenValidations,
  type LockedQueue,
  updateValidation,
  type ValidationPlan,
} from '@landq/storage';
import { type LockedStovepipe, setState } from './locked';

/** Takes a slot, and hands the validation to a `stovepipe` worker. */
export async function queueValidation(
  stovepipe: LockedStovepipe,
  plan: ValidationPlan,
  delayMs = 0,
): Promise<void> {
  const { tx, queue, now } = stovepipe.locked;
  const n = stovepipe.state.lastValidation + 1;
  await setState(stovepipe, { lastValidation: n });
  await insertValidation(tx, { ...plan, queue, n, createdAt: now });
  await publish(tx, validationPlanned, { queue, validation: n }, { delayMs });
}

export async function cancelOpenValidations({ tx, queue, now }: LockedQueue): Promise<void> {
  for (const run of await listOpenValidations(tx, queue)) {
    if (!(await askToStop(tx, { ...run, kind: 'validation' }, run)))
      await updateValidation(tx, run, { status: 'cancelled', endedAt: now });
  }
}
