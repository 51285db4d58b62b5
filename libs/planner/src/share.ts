import type { Forecast, Want } from './forecast';
import { coversAll } from './scopes';
import type { Batch } from './snapshot';
import { sameBatches, type Trial } from './trial';

/** How many of the last batches of `path` one build of it can vouch for. */
export function vouchable({ path, covers }: Want, limit: number): number {
  const fits = (batch: Batch | undefined): boolean => batch !== undefined && coversAll(covers, batch.scopes);
  let count = 1;
  while (count < limit && fits(path.at(-count - 1))) count++;
  return count;
}

/** A build of a longer prefix whose pass would land the head of `want` too. */
export function carrier({ head, path }: Want, { facts, odds }: Forecast): Trial | undefined {
  return facts.evidence.holding(head).find((trial) => {
    if (!trial.hopeful || !trial.vouchesFor(head) || !trial.current) return false;
    const last = trial.open.at(-1) ?? head;
    const dependencies = facts.line.dependencies(last);
    return (
      last !== head &&
      dependencies !== undefined &&
      path.every((batch) => trial.open.includes(batch)) &&
      trial.open.every((batch) => !batch.alone && odds.likely(batch)) &&
      sameBatches(trial.open, [...dependencies.filter(odds.likely), last])
    );
  });
}

/** Thins `wants` to every k-th prefix of each lane, with k just large enough for the free slots. */
export function everyKth(wants: readonly Want[], free: number, { facts, odds }: Forecast): Want[] {
  const limit = facts.snapshot.maxChangesPerBuild;
  const stride = Math.min(limit, Math.ceil(wants.length / Math.max(1, free)));
  if (stride <= 1) return [...wants];
  // Among suspects the aim is to find the culprit, so the builds split them evenly.
  const suspects = wants.filter((want) => odds.suspect(want.head)).length;
  const searchStride = Math.min(stride, Math.ceil(suspects / (Math.max(1, free) + 1)));

  const groups: Want[][] = [];
  const endingIn = new Map<Batch | undefined, Want[]>();
  for (const want of wants) {
    const group = endingIn.get(want.path.at(-2));
    const previous = group?.at(-1);
    const joins =
      group !== undefined &&
      previous !== undefined &&
      group.length < (odds.suspect(previous.head) ? searchStride : stride) &&
      group.length < vouchable(want, limit) &&
      want.path.every((batch) => !batch.alone) &&
      previous.head.priority <= want.head.priority;
    if (joins) {
      endingIn.delete(previous.head);
      group.push(want);
    } else groups.push([want]);
    endingIn.set(want.head, joins ? group : (groups.at(-1) ?? []));
  }
  return groups.flatMap((group) => group.slice(-1));
}
