import { EVERY_SCOPE, isEvery } from '@landq/planner';
import type { Entry } from '../world';

/** The entries seen so far in one walk down the line, by scope. */
export class Lanes {
  private readonly all: Entry[] = [];
  private readonly named = new Map<string, Entry[]>();

  constructor(private readonly scoped = true) {}

  add(entry: Entry): void {
    this.all.push(entry);
    if (!this.scoped) return;
    for (const scope of entry.scopes) {
      const lane = this.named.get(scope);
      if (lane) lane.push(entry);
      else this.named.set(scope, [entry]);
    }
  }

  /** Those that share a scope with `entry`, oldest first. Valid until the next `add`. */
  ahead(entry: Entry): readonly Entry[] {
    if (!this.scoped || isEvery(entry.scopes)) return this.all;
    const found = [...entry.scopes, EVERY_SCOPE].flatMap((scope) => this.named.get(scope) ?? []);
    return [...new Set(found)].sort((a, b) => a.number - b.number);
  }
}
