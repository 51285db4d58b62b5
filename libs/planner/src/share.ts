import type { Forecast, Want } from './forecast';
import { coversAll } from './scopes';
import { TUNING } from './tuning';
import type { Batch } from './snapshot';
import { sameBatches, type Trial } from './trial';

/** How many of the last batches of `path` one build of it can vouch for. */
export function vouchable({ path, covers }: Want, limit: number): number {
  const fits = (batch: Batch | undefined): boolean => batch !== undefined && coversAll(covers, batch.scopes);
  let count = 1;
  while (count < limit && fits(path.at(-count - 1))) count++;
  return count;
}

/** Whether `head` may wait for a later batch: not if one left out between them waits for `head` in turn. */
function unbroken(head: Batch, path: readonly Batch[], { facts }: Forecast): boolean {
  const skipsNobody = (batch: Batch): boolean =>
    facts.line.dependencies(batch)?.every((other) => other.id <= head.id || path.includes(other)) ?? false;
  return path.every((batch) => !batch.alone && (batch.id <= head.id || skipsNobody(batch)));
}

/** A build of a longer prefix whose pass would land the head of `want` too. */
export function carrier({ head }: Want, forecast: Forecast): Trial | undefined {
  const { facts, odds } = forecast;
  return facts.evidence.holding(head).find((trial) => {
    const last = trial.open.at(-1) ?? head;
    if (last === head || !trial.hopeful || !trial.vouchesFor(head) || !trial.current) return false;
    const likely = facts.line.dependencies(last)?.filter(odds.likely) ?? [];
    return (
      odds.likely(last) &&
      sameBatches(trial.open, facts.line.withRequired([...likely, last])) &&
      unbroken(head, trial.open, forecast)
    );
  });
}

/** Thins `wants` to every k-th prefix of each lane, when slots are short. */
export function everyKth(wants: readonly Want[], free: number, forecast: Forecast): Want[] {
  const { facts, odds } = forecast;
  const { budget, maxChangesPerBuild: limit } = facts.snapshot;
  const short = wants.length > free || free < budget / 2;
  if (limit === 1 || !short) return [...wants];
  const stride = Math.min(limit, Math.ceil(wants.length / Math.max(1, free * TUNING.spendShare)));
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
      unbroken(previous.head, want.path, forecast) &&
      previous.head.priority <= want.head.priority;
    if (joins) {
      endingIn.delete(previous.head);
      group.push(want);
    } else groups.push([want]);
    endingIn.set(want.head, joins ? group : (groups.at(-1) ?? []));
  }
  return groups.flatMap((group) => group.slice(-1));
}
