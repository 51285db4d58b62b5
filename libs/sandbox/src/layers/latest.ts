import pLimit from 'p-limit';
import type { Layer } from './layer';

/** Some systems delete files that have been idle in /tmp for days. */
const ONE_DAY_MS = 24 * 3_600_000;

/** Keeps one layer for as long as it fits those who ask, and drops it when none has asked for `idleMs`. */
export class Latest<T extends { layer: Layer }> {
  private kept?: T;
  private idle?: NodeJS.Timeout;
  private readonly inTurn = pLimit(1);

  constructor(private readonly idleMs = ONE_DAY_MS) {}

  /** Callers wait for a layer that is being made, and then share it. Each releases it. */
  take(make: () => Promise<T>, fits: (kept: T) => Promise<boolean> = async () => true): Promise<T> {
    return this.inTurn(async () => {
      clearTimeout(this.idle);
      this.idle = setTimeout(() => void this.drop(), this.idleMs).unref();
      const { kept } = this;
      // It may be retired while `fits` runs.
      if (kept?.layer.isUsable && (await fits(kept)) && kept.layer.isUsable) {
        kept.layer.hold();
        return kept;
      }
      void kept?.layer.retire();
      return (this.kept = await make());
    });
  }

  drop(): Promise<void> {
    return this.inTurn(async () => {
      clearTimeout(this.idle);
      await this.kept?.layer.retire();
      this.kept = undefined;
    });
  }
}
