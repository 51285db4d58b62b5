import { ForgeFault } from '../fault';

const FIRST_PAUSE_MS = 60_000;
const LONGEST_PAUSE_MS = 3_600_000;

/** Keeps silent for as long as a rate limit asks: GitHub may ban a client that calls on through one. */
export class Limits {
  private pausedUntil = 0;
  private unexplained = 0;

  refuseWhilePaused(): void {
    if (Date.now() < this.pausedUntil) throw this.fault();
  }

  noteSuccess(): void {
    this.unexplained = 0;
  }

  /** Answers a fault if the reply is a rate limit. */
  learnFrom(
    status: number,
    headers: Record<string, string | undefined>,
    said: string,
  ): ForgeFault | undefined {
    const pauseMs = status === 403 || status === 429 ? this.pauseFor(status, headers, said) : undefined;
    if (pauseMs === undefined) return undefined;
    this.pausedUntil = Date.now() + Math.min(Math.max(pauseMs, 1_000), LONGEST_PAUSE_MS);
    return this.fault();
  }

  private pauseFor(
    status: number,
    headers: Record<string, string | undefined>,
    said: string,
  ): number | undefined {
    const [after, reset] = [Number(headers['retry-after']), Number(headers['x-ratelimit-reset'])];
    if (after >= 0) return after * 1000;
    // The reset is by the forge's clock.
    if (headers['x-ratelimit-remaining'] === '0' && reset)
      return reset * 1000 - (Date.parse(headers.date ?? '') || Date.now());
    return status === 429 || /rate limit/i.test(said) ? FIRST_PAUSE_MS * 2 ** this.unexplained++ : undefined;
  }

  private fault(): ForgeFault {
    return new ForgeFault(`the forge's rate limit lasts until ${new Date(this.pausedUntil).toISOString()}`);
  }
}
