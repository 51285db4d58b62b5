import { EVERY_SCOPE, isEvery, type Scopes } from './scopes';
import { shortForm } from './spell-out';

/**
 * Keeps the greatest value recorded for each scope. A loop over the line records a value for each batch, and
 * can then look up the greatest value among a batch's dependencies without listing them.
 */
export class MaxByScope {
  private readonly byScope = new Map<string, number>();
  private overall = -Infinity;

  record(scopes: Scopes, value: number): void {
    this.overall = Math.max(this.overall, value);
    for (const scope of shortForm(scopes))
      this.byScope.set(scope, Math.max(value, this.byScope.get(scope) ?? -Infinity));
  }

  /** Returns the greatest value recorded for any of `scopes`, or -Infinity if there is none. */
  maxIn(scopes: Scopes): number {
    if (isEvery(scopes)) return this.overall;
    let value = this.byScope.get(EVERY_SCOPE) ?? -Infinity;
    for (const scope of scopes) value = Math.max(value, this.byScope.get(scope) ?? -Infinity);
    return value;
  }

  hasAnyIn(scopes: Scopes): boolean {
    return this.maxIn(scopes) > -Infinity;
  }
}
