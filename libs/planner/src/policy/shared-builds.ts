import { touching } from '../lists';
import { coversAll } from '../scopes';
import type { Batch } from '../snapshot';
import { isBuilt, type WantedPath } from './batch-plan';
import type { Forecast } from './forecast';
import { TUNING } from './tuning';

/** Returns how many batches at the end of a path one build can vouch for. It must cover all of their scopes. */
export function countVouchable({ batches, head }: WantedPath, limit: number): number {
  const hasSecrets = !head.untrusted;
  const isCovered = (batch: Batch | undefined): boolean =>
    batch !== undefined && coversAll(head.scopes, batch.scopes) && (hasSecrets || batch.untrusted === true);
  let count = 1;
  while (count < limit && isCovered(batches.at(-count - 1))) count++;
  return count;
}

/**
 * Whether `batch` may rely on a build of the longer `path` instead of its own. It may not if a later batch in
 * the path depends on a batch behind `batch` that the path leaves out: that one may be waiting for `batch`, and
 * then none of them could land. Nor may it if a batch in the path has to land alone, or is frozen while `batch` is not.
 */
function mayShareBuild(batch: Batch, path: readonly Batch[], { state }: Forecast): boolean {
  const hasItsDependencies = (later: Batch): boolean =>
    state.graph.dependenciesOf(later)?.every((other) => other.id <= batch.id || path.includes(other)) ??
    false;
  const canLandWithIt = (member: Batch): boolean =>
    !member.alone && (batch.frozen === true || !member.frozen);
  return path.every(
    (member) => canLandWithIt(member) && (member.id <= batch.id || hasItsDependencies(member)),
  );
}

/** Returns a later batch's likeliest path whose passed or running build would land this path's head too. */
export function findSharedBuild({ head }: WantedPath, forecast: Forecast): WantedPath | undefined {
  const { state, odds } = forecast;
  const vouching = state.evidence
    .containing(head)
    .filter((job) => !job.unsuccessful && job.vouchesFor(head) && job.upToDate);
  for (const last of new Set(vouching.map((job) => job.last))) {
    if (!last || last === head || !odds.isLikely(last)) continue;
    const path = forecast.pathOf(last, state.graph.dependenciesOf(last)?.filter(odds.isLikely) ?? []);
    const vouchesIn = (scope: string): boolean =>
      vouching.some((job) => path.jobs.includes(job) && job.hasContent(touching(path.batches, scope), scope));
    if (isBuilt(path) && head.scopes.every(vouchesIn) && mayShareBuild(head, path.batches, forecast))
      return path;
  }
  return undefined;
}

/**
 * When slots are short, groups the paths that each extend the one before, and returns only the longest of each
 * group. With groups of two, [A], [A,B], [A,B,C] and [A,B,C,D] become [A,B] and [A,B,C,D].
 */
export function groupIntoSharedBuilds(
  paths: readonly WantedPath[],
  freeSlots: number,
  forecast: Forecast,
): WantedPath[] {
  const { state, odds } = forecast;
  const { budget, maxChangesPerBuild } = state.snapshot;
  const jobCount = paths.reduce((sum, { toStart }) => sum + toStart.length, 0);
  const slotsAreShort = jobCount > freeSlots || freeSlots < budget / 2;
  if (maxChangesPerBuild === 1 || !slotsAreShort) return [...paths];

  const slotsToUse = Math.max(1, freeSlots * TUNING.waitingBatchesShare);
  const groupSize = Math.min(maxChangesPerBuild, Math.ceil(jobCount / slotsToUse));
  // After a failure the aim is to find its cause, so the free slots split the suspects into equal parts.
  const suspectCount = paths.filter((path) => odds.isSuspect(path.head)).length;
  const suspectGroupSize = Math.min(groupSize, Math.ceil(suspectCount / (Math.max(1, freeSlots) + 1)));

  const groups: WantedPath[][] = [];
  const groupByLastHead = new Map<Batch, WantedPath[]>();
  for (const path of paths) {
    const beforeHead = path.batches.at(-2);
    const group = beforeHead && groupByLastHead.get(beforeHead);
    const previous = group?.at(-1);
    const joinsGroup =
      group !== undefined &&
      previous !== undefined &&
      group.length < (odds.isSuspect(previous.head) ? suspectGroupSize : groupSize) &&
      group.length < countVouchable(path, maxChangesPerBuild) &&
      mayShareBuild(previous.head, path.batches, forecast) &&
      previous.head.priority <= path.head.priority;
    if (joinsGroup) {
      group.push(path);
      groupByLastHead.delete(previous.head);
      groupByLastHead.set(path.head, group);
    } else {
      const newGroup = [path];
      groups.push(newGroup);
      groupByLastHead.set(path.head, newGroup);
    }
  }
  return groups.flatMap((group) => group.slice(-1));
}
