import type { Facts } from './facts';
import { EVERY_SCOPE, isEvery, type Scopes } from './scopes';
import type { Batch } from './snapshot';
import { byId, within } from './trial';

const joined = (a: readonly Batch[], b: readonly Batch[]): Batch[] => [...a, ...b].sort(byId);

/** The scopes in which overtaking `dependencies` changes what they have to pass on. */
export const contested = (batch: Batch, dependencies: readonly Batch[]): Scopes =>
  dependencies.some((other) => isEvery(other.scopes)) ? [EVERY_SCOPE] : batch.scopes;

/** The next push, in order, as if no landing were open and the queue not paused. */
export function readyToLand(facts: Facts): Batch[] {
  const push = new Push(facts);
  const groups = candidates(facts);
  // A batch that was overtaken may be ready straight after the one that overtook it.
  for (let size = -1; size < push.batches.size;) {
    size = push.batches.size;
    for (const group of groups) {
      const rest = group.filter((batch) => !push.batches.has(batch));
      const alone = rest.some((batch) => batch.alone);
      if (rest.length === 0 || (alone && push.batches.size + rest.length > 1) || !push.admits(rest)) continue;
      if (alone) return rest;
      for (const batch of rest) push.add(batch);
    }
  }
  return [...push.batches];
}

/** Each batch with a pass, followed by the shared builds that end in it. */
function candidates({ snapshot, line, evidence }: Facts): (readonly Batch[])[] {
  const groups: (readonly Batch[])[] = [];
  const vouched = new Set<Batch>();
  for (const batch of line.batches) {
    if (batch.landing || evidence.voucher(batch)?.status !== 'passed') continue;
    vouched.add(batch);
    groups.push([batch]);
    if (snapshot.maxChangesPerBuild === 1) continue;
    for (const { status, open } of evidence.holding(batch)) {
      if (status !== 'passed' || open.at(-1) !== batch) continue;
      const group = open.filter((member) => !member.landing);
      if (group.length > 1 && group.every((member) => vouched.has(member))) groups.push(group);
    }
  }
  return groups;
}

class Push {
  readonly batches = new Set<Batch>();
  private readonly landing: Batch[];
  private wide = false;

  constructor(private readonly facts: Facts) {
    this.landing = facts.line.batches.filter((batch) => batch.landing);
  }

  add(batch: Batch): void {
    this.batches.add(batch);
    this.wide ||= isEvery(batch.scopes);
  }

  admits(group: readonly Batch[]): boolean {
    const { line, evidence } = this.facts;
    const goes = (batch: Batch): boolean => batch.landing || this.batches.has(batch) || group.includes(batch);
    const overtakers: Batch[] = [];
    for (const batch of group) {
      const open = line.dependencies(batch)?.filter((other) => !goes(other));
      if (!open || open.some((other) => batch.requires.includes(other.id))) return false;
      if (open.length > 0) overtakers.push(batch);
    }
    if (overtakers.length > 0 && group.length > 1) return false;

    const tip = joined([...this.landing, ...this.batches], group);
    // Anything added to a push changes the whole tree, which a batch that affects every scope needs tested.
    if (this.wide && !evidence.passed(tip, EVERY_SCOPE)) return false;
    return (
      group.every((batch) => batch.scopes.every((scope) => evidence.passed(tip, scope))) &&
      !group.some((batch) => evidence.failure(tip, batch)) &&
      overtakers.every((batch) => this.costsNobody(batch, tip, goes))
    );
  }

  /** Overtaking must leave every tree that the open dependencies will land on already passed, and delay no verdict. */
  private costsNobody(batch: Batch, tip: readonly Batch[], goes: (batch: Batch) => boolean): boolean {
    const { line, evidence, sidelined, due } = this.facts;
    const follows = (other: Batch): boolean => !goes(other) && !sidelined.has(other);
    const scopes = contested(batch, line.dependencies(batch)?.filter(follows) ?? []);
    const open = line.ahead(batch, scopes)?.filter(follows);
    return (
      open !== undefined &&
      !open.some((other) => due.has(other)) &&
      scopes.every((scope) =>
        within(open, scope).every((_, index, lane) =>
          evidence.passed(joined(tip, lane.slice(0, index + 1)), scope),
        ),
      )
    );
  }
}
