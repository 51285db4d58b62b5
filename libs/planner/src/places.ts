import { outranks } from './rank';
import type { Batch, Decisions, Snapshot } from './snapshot';

/** A snapshot whose batches are numbered by their places, so that the order of numbers is that of the line. */
export interface Placed {
  snapshot: Snapshot;
  numberAt: (place: number) => number;
  advance: Decisions['advance'];
}

interface Standing {
  batch: Batch;
  place: number;
}

/** A newcomer takes only this share of a gap, since most later ones go behind it. */
const GAP_SHARE = 1 / 16;

export function placed(snapshot: Snapshot): Placed {
  if (snapshot.batches.every(({ priority, place }) => priority === 0 && place === undefined)) {
    return { snapshot, numberAt: (place) => place, advance: [] };
  }
  const line = snapshot.batches
    .map((batch) => ({ batch, place: batch.place ?? batch.id }))
    .sort((a, b) => a.place - b.place);
  const advance = advanceUnbuilt(line, new Set(snapshot.builds.flatMap((build) => build.batches)));

  const moved = line.filter(({ batch, place }) => place !== batch.id);
  const places = new Map(moved.map(({ batch, place }) => [batch.id, place]));
  const numbers = new Map(moved.map(({ batch, place }) => [place, batch.id]));
  const placeOf = (id: number): number => places.get(id) ?? id;
  const batches = line.map(({ batch, place }) =>
    place === batch.id && batch.requires.length === 0
      ? batch
      : { ...batch, id: place, requires: batch.requires.map(placeOf) },
  );
  const builds = snapshot.builds.map((build) => ({
    ...build,
    batches: build.batches.map(placeOf),
    conflictBatch: build.conflictBatch && placeOf(build.conflictBatch),
  }));
  return {
    snapshot: { ...snapshot, batches, builds },
    numberAt: (place) => numbers.get(place) ?? place,
    advance,
  };
}

/** Moves each batch ahead of those that it outranks, as far as that spoils no build. */
function advanceUnbuilt(line: Standing[], built: ReadonlySet<number>): Decisions['advance'] {
  const movable = ({ id, landing }: Batch): boolean => !landing && !built.has(id);
  const advance: Decisions['advance'] = [];
  for (const [from, { batch }] of line.entries()) {
    if (!movable(batch)) continue;
    const yields = (other: Batch | undefined): boolean =>
      other !== undefined && outranks(batch, other) && movable(other) && !batch.requires.includes(other.id);
    let to = from;
    while (yields(line[to - 1]?.batch)) to--;
    while (to < from && placeBefore(line, to) === undefined) to++;
    const place = to < from ? placeBefore(line, to) : undefined;
    if (place === undefined) continue;
    line.copyWithin(to + 1, to, from)[to] = { batch, place };
    advance.push({ batch: batch.id, place });
  }
  return advance;
}

/** A place just ahead of the one at `index`, unless that gap is used up. It is no whole number, as those name batches. */
function placeBefore(line: readonly Standing[], index: number): number | undefined {
  const next = line[index]?.place ?? NaN;
  const previous = Math.max(line[index - 1]?.place ?? 0, Math.ceil(next) - 1);
  const place = previous + (next - previous) * GAP_SHARE;
  return place > previous ? place : undefined;
}
