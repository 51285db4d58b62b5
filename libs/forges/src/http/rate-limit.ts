import { ForgeFault } from '../fault';

const FIRST_PAUSE_MS = 60_000;
const LONGEST_PAUSE_MS = 3_600_000;

/** Stops all calls for as long as a rate limit lasts, because GitHub may ban a client that keeps calling. */
export class RateLimit {
  callsLeft?: number;
  private pausedUntil = 0;
  /** How many replies in a row were rate limits that gave no end time. Each one doubles the pause. */
  private limitsWithNoEnd = 0;

  throwIfPaused(): void {
    if (Date.now() < this.pausedUntil) throw this.fault();
  }

  noteSuccess(headers: Record<string, string | number | undefined>): void {
    this.limitsWithNoEnd = 0;
    this.noteCallsLeft(headers);
  }

  private noteCallsLeft(headers: Record<string, string | number | undefined>): void {
    const left = Number(headers['x-ratelimit-remaining']);
    // GraphQL has a limit of its own, which landq uses far less.
    if (left >= 0 && headers['x-ratelimit-resource'] !== 'graphql') this.callsLeft = left;
  }

  /** If the reply is a rate limit, starts the pause and returns a fault. */
  pauseIfLimited(
    status: number,
    headers: Record<string, string | undefined>,
    message: string,
  ): ForgeFault | undefined {
    this.noteCallsLeft(headers);
    const pauseMs = status === 403 || status === 429 ? this.pauseFor(status, headers, message) : undefined;
    if (pauseMs === undefined) return undefined;
    this.pausedUntil = Date.now() + Math.min(Math.max(pauseMs, 1_000), LONGEST_PAUSE_MS);
    return this.fault();
  }

  private pauseFor(
    status: number,
    headers: Record<string, string | undefined>,
    message: string,
  ): number | undefined {
    // A header that is missing gives NaN, which fails the tests below.
    const retryAfterSec = Number(headers['retry-after']);
    const resetSec = Number(headers['x-ratelimit-reset']);
    if (retryAfterSec >= 0) return retryAfterSec * 1000;
    // The reset time is by the forge's clock, so it is compared with the date of the reply.
    if (headers['x-ratelimit-remaining'] === '0' && resetSec)
      return resetSec * 1000 - (Date.parse(headers.date ?? '') || Date.now());
    if (status !== 429 && !/rate limit/i.test(message)) return undefined;
    return FIRST_PAUSE_MS * 2 ** this.limitsWithNoEnd++;
  }

  private fault(): ForgeFault {
    return new ForgeFault(`the forge's rate limit lasts until ${new Date(this.pausedUntil).toISOString()}`);
  }
}
