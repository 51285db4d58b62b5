import { createHash } from 'node:crypto';

/** Draws random numbers from a seed, so that a trace is the same on every machine. */
export class SeededRandom {
  private drawn = 0;

  constructor(private readonly seed: number) {}

  uniform(): number {
    const digest = createHash('sha256').update(`${this.seed}/${this.drawn++}`).digest();
    return (digest.readUIntBE(0, 6) + 0.5) / 2 ** 48;
  }

  logNormal(median: number, spread: number): number {
    const normal = Math.sqrt(-2 * Math.log(this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
    return median * Math.exp(spread * normal);
  }

  pick<T>(items: readonly T[]): T | undefined {
    return items[Math.floor(this.uniform() * items.length)];
  }
}
