import { EVERY_SCOPE, isEvery } from '@landq/planner';
import type { QueuedChange } from '../simulation';

/** Collects changes in line order, and finds those that share a scope with a later change. */
export class Lanes {
  private readonly all: QueuedChange[] = [];
  private readonly byScope = new Map<string, QueuedChange[]>();

  constructor(private readonly scoped = true) {}

  add(entry: QueuedChange): void {
    this.all.push(entry);
    if (!this.scoped) return;
    for (const scope of entry.scopes) {
      const lane = this.byScope.get(scope);
      if (lane) lane.push(entry);
      else this.byScope.set(scope, [entry]);
    }
  }

  /** Returns the changes that share a scope with `entry`, oldest first. The next `add` may alter the list. */
  ahead(entry: QueuedChange): readonly QueuedChange[] {
    if (!this.scoped || isEvery(entry.scopes)) return this.all;
    const found = [...entry.scopes, EVERY_SCOPE].flatMap((scope) => this.byScope.get(scope) ?? []);
    return [...new Set(found)].sort((a, b) => a.number - b.number);
  }
}
