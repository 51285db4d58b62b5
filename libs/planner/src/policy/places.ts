import type { Batch, Decisions, Snapshot } from '../snapshot';
import { outranks } from './rank';

export interface Renumbered {
  /** The snapshot, with each batch's ID replaced by its place. */
  snapshot: Snapshot;
  /** Turns a place back into the batch's real ID. */
  originalId: (place: number) => number;
  advance: Decisions['advance'];
}

interface PlacedBatch {
  batch: Batch;
  place: number;
}

/** A batch that moves into a gap uses only this share of it, since most later arrivals will go behind it. */
const GAP_SHARE = 1 / 16;

/** Thousands of late batches may follow one another before the next whole number. */
const LATE_GAP_SHARE = 1 / 1024;

/** The place of a new batch, if that is not its ID. One that was held goes behind those that came meanwhile. */
export const placeOfLatecomer = (id: number, lastPlace: number): number | undefined =>
  id > lastPlace ? undefined : lastPlace + (Math.floor(lastPlace) + 1 - lastPlace) * LATE_GAP_SHARE;

/**
 * Moves batches up the line by priority, and then gives each batch its place as its ID. The rest of the planner
 * can then compare IDs to tell which batch is ahead. A batch that has never moved has its ID as its place, and
 * one that has moved has a fraction, such as 2.0625 between batches 2 and 3.
 */
export function renumberByPlace(snapshot: Snapshot): Renumbered {
  if (
    snapshot.batches.every(({ priority, place, frozen }) => priority === 0 && place === undefined && !frozen)
  ) {
    return { snapshot, originalId: (place) => place, advance: [] };
  }
  const line = snapshot.batches
    .map((batch) => ({ batch, place: batch.place ?? batch.id }))
    .sort((a, b) => a.place - b.place);
  const advance = advanceUnbuilt(line, snapshot.jobs);

  const moved = line.filter(({ batch, place }) => place !== batch.id);
  const placeById = new Map(moved.map(({ batch, place }) => [batch.id, place]));
  const idByPlace = new Map(moved.map(({ batch, place }) => [place, batch.id]));
  const placeOf = (id: number): number => placeById.get(id) ?? id;
  const batches = line.map(({ batch, place }) =>
    place === batch.id && batch.requires.length === 0
      ? batch
      : { ...batch, id: place, requires: batch.requires.map(placeOf) },
  );
  const inFlight = new Set(snapshot.batches.map(({ id }) => id));
  const passesEarlier = (id: number, at: number, ids: readonly number[]): boolean =>
    advance.some(({ batch }) => batch === id) &&
    ids.slice(0, at).some((earlier) => inFlight.has(earlier) && placeOf(earlier) > placeOf(id));
  const jobs = snapshot.jobs.map((job) => ({
    ...job,
    outOfOrder: job.batches.some(passesEarlier),
    batches: job.batches.map(placeOf),
    conflictBatch: job.conflictBatch && placeOf(job.conflictBatch),
  }));
  return {
    snapshot: { ...snapshot, batches, jobs },
    originalId: (place) => idByPlace.get(place) ?? place,
    advance,
  };
}

/**
 * Moves each batch ahead of the batches that it outranks, by reordering `line`, and returns the new places.
 * A batch that is in a job is not passed, and one that is in a job with others does not move, because that would make the
 * job useless. The exception is a freeze: a batch that may land passes every frozen one, since it would otherwise wait
 * for the freeze to end.
 */
function advanceUnbuilt(line: PlacedBatch[], jobs: Snapshot['jobs']): Decisions['advance'] {
  const built = new Set(jobs.flatMap(({ batches }) => batches));
  const builtWithOthers = new Set(jobs.flatMap(({ batches }) => (batches.length > 1 ? batches : [])));
  const advance: Decisions['advance'] = [];
  for (const [from, { batch }] of line.entries()) {
    if (batch.landing) continue;
    const canPass = (other: Batch | undefined): boolean =>
      other !== undefined &&
      !batch.requires.includes(other.id) &&
      (Boolean(batch.frozen) === Boolean(other.frozen)
        ? outranks(batch, other) && !builtWithOthers.has(batch.id) && !built.has(other.id) && !other.landing
        : !batch.frozen && !other.landing);
    let to = from;
    while (canPass(line[to - 1]?.batch)) to--;
    // If the gap there is used up, the batch takes the next gap behind it that has room.
    while (to < from && placeBefore(line, to) === undefined) to++;
    const place = to < from ? placeBefore(line, to) : undefined;
    if (place === undefined) continue;
    line.copyWithin(to + 1, to, from);
    line[to] = { batch, place };
    advance.push({ batch: batch.id, place });
  }
  return advance;
}

/**
 * Returns a place just ahead of the batch at `index`, or undefined if the gap is too small for a floating-point
 * number. The place is never a whole number, because those are the IDs of batches.
 */
function placeBefore(line: readonly PlacedBatch[], index: number): number | undefined {
  const next = line[index]?.place;
  if (next === undefined) return undefined;
  const previous = Math.max(line[index - 1]?.place ?? 0, Math.ceil(next) - 1);
  const place = previous + (next - previous) * GAP_SHARE;
  return place > previous ? place : undefined;
}
