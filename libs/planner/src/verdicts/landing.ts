import { byId, isWide, touching } from '../lists';
import type { Batch } from '../snapshot';
import type { Line } from './line';

const inLineOrder = (a: readonly Batch[], b: readonly Batch[]): Batch[] => [...a, ...b].sort(byId);

/** The batches that have failed a job, and wait for their dependencies before they can be rejected. */
export interface PendingFailures {
  /** These have a long wait, so other batches may land ahead of them without any job that contains them. */
  verdictFarOff: ReadonlySet<Batch>;
  /** These have a short wait, and no batch may overtake them. Otherwise a busy lane could delay them for ever. */
  verdictSoon: ReadonlySet<Batch>;
}

/**
 * Returns the batches of the next push, in order. A batch lands when a passed job vouches for it, and each of its
 * scopes has passed with the content that the target will have. So B lands after A on a pass of `[A,B]`, and ahead
 * of A only if `[B]` has passed too. The caller checks for a pause or an open landing.
 */
export function readyToLand(state: Line & PendingFailures): Batch[] {
  const push = new Push(state);
  const groups = passedGroups(state);
  // A batch may become ready once the batch that overtakes it is in the push, so repeat until nothing is added.
  let sizeBefore: number;
  do {
    sizeBefore = push.batches.size;
    for (const group of groups) {
      const rest = group.filter((batch) => !push.batches.has(batch));
      if (rest.length === 0 || rest.some((batch) => batch.frozen)) continue;
      const mustLandAlone = rest.some((batch) => batch.alone);
      if (mustLandAlone && push.batches.size + rest.length > 1) continue;
      if (!push.canAdd(rest)) continue;
      if (mustLandAlone) return rest;
      for (const batch of rest) push.add(batch);
    }
  } while (push.batches.size > sizeBefore);
  return [...push.batches];
}

/**
 * Returns the groups of batches that might join a push together. Each batch that a passed job vouches for is
 * a group by itself, followed by one group for each passed shared build that ends in it.
 */
function passedGroups({ snapshot, graph, evidence }: Line): (readonly Batch[])[] {
  const groups: (readonly Batch[])[] = [];
  const vouched = new Set<Batch>();
  for (const batch of graph.batches) {
    if (batch.landing || !evidence.isVouchedFor(batch)) continue;
    vouched.add(batch);
    groups.push([batch]);
    if (snapshot.maxChangesPerBuild === 1) continue;
    const passes = evidence.containing(batch).filter((job) => job.status === 'passed' && job.last === batch);
    // Each job of a shared build holds only the batches that it reads, so the build's batches are those of them all.
    const together = [...new Set(passes.flatMap((job) => (job.upToDate ? job.inFlight : [])))].sort(byId);
    for (const members of [...passes.map((job) => job.inFlight), together]) {
      const group = members.filter((member) => !member.landing);
      if (group.length > 1 && group.every((member) => vouched.has(member))) groups.push(group);
    }
  }
  return groups;
}

/** The next push, as it is put together. It is assumed to follow the open landing, if there is one. */
class Push {
  readonly batches = new Set<Batch>();
  private readonly openLanding: Batch[];
  private affectsEveryScope = false;

  constructor(private readonly state: Line & PendingFailures) {
    this.openLanding = state.graph.batches.filter((batch) => batch.landing);
  }

  add(batch: Batch): void {
    this.batches.add(batch);
    this.affectsEveryScope ||= isWide(batch);
  }

  canAdd(group: readonly Batch[]): boolean {
    const { graph, evidence } = this.state;
    const landsNow = (batch: Batch): boolean =>
      batch.landing || this.batches.has(batch) || group.includes(batch);
    const overtakers: Batch[] = [];
    for (const batch of group) {
      const overtaken = graph.dependenciesOf(batch)?.filter((other) => !landsNow(other));
      if (!overtaken || overtaken.some((other) => batch.requires.includes(other.id))) return false;
      if (overtaken.length > 0) overtakers.push(batch);
    }
    // Only a single batch may overtake. The batches of a shared build wait for their dependencies.
    if (overtakers.length > 0 && group.length > 1) return false;

    const newTip = inLineOrder([...this.openLanding, ...this.batches], group);
    // A batch that affects every scope may change how scopes are found, so a narrower one waits for the next push.
    if (this.affectsEveryScope && !group.some((batch) => isWide(batch))) return false;
    return (
      group.every((batch) => batch.scopes.every((scope) => evidence.hasPassed(newTip, scope))) &&
      !group.some((batch) => evidence.matchingFailure(newTip, batch)) &&
      overtakers.every((batch) => this.mayOvertake(batch, newTip, landsNow))
    );
  }

  /**
   * A batch may overtake only if that costs the overtaken batches nothing. Every tree that the target will have
   * as they land in order must have passed already, and none of them may be close to its rejection.
   */
  private mayOvertake(batch: Batch, newTip: readonly Batch[], landsNow: (batch: Batch) => boolean): boolean {
    const { graph, evidence, verdictFarOff, verdictSoon } = this.state;
    const landsLater = (other: Batch): boolean => !landsNow(other) && !verdictFarOff.has(other);
    const overtaken = graph.dependenciesOf(batch)?.filter(landsLater);
    if (!overtaken || overtaken.some((other) => verdictSoon.has(other))) return false;
    if (!isWide(batch) && overtaken.some((other) => other.redrawsScopes)) return false;

    return batch.scopes.every((scope) => {
      const lane = touching(overtaken, scope);
      return lane.every((_, index) =>
        evidence.hasPassed(inLineOrder(newTip, lane.slice(0, index + 1)), scope),
      );
    });
  }
}
