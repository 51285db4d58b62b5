export interface Answer {
  status: number;
  headers?: Record<string, string>;
  json?: unknown;
}

type Resource = 'core' | 'graphql';

const HOURLY_CALLS = 5_000;
const POINTS_A_MINUTE = 900;
const CREATIONS_A_MINUTE = 80;

/** Doc: "Rate limits for the REST API", and "Rate limits and query limits for the GraphQL API". */
export class RateLimits {
  readonly remaining = { core: HOURLY_CALLS, graphql: HOURLY_CALLS };
  /** The tests poll ten times as often as landq does by default, so their minute and hour are a tenth as long. */
  minuteMs = 6_000;
  resetAt = Date.now() + 60 * this.minuteMs;
  /** How many calls have counted against a primary limit, and how many a secondary limit has refused. */
  counted = 0;
  refusedAsTooFast = 0;
  private recent: { at: number; method: string }[] = [];

  headers(resource: Resource): Record<string, string> {
    return {
      'x-ratelimit-resource': resource,
      'x-ratelimit-remaining': String(this.remaining[resource]),
      'x-ratelimit-reset': String(Math.ceil(this.resetAt / 1000)),
    };
  }

  /** Returns the refusal, if a limit applies to this call. */
  refusalOf(resource: Resource, method: string): Answer | undefined {
    const now = Date.now();
    if (now >= this.resetAt) {
      Object.assign(this.remaining, { core: HOURLY_CALLS, graphql: HOURLY_CALLS });
      this.resetAt = now + 60 * this.minuteMs;
    }
    if (this.remaining[resource] === 0) {
      const message = 'API rate limit exceeded';
      // GraphQL answers 200 even then.
      return resource === 'graphql'
        ? { status: 200, json: { errors: [{ type: 'RATE_LIMITED', message }] } }
        : { status: 403, json: { message } };
    }
    if (resource === 'graphql') return undefined;

    // Towards the secondary limit, a read is 1 point even if it is answered with 304, and a write is 5.
    this.recent = [...this.recent.filter(({ at }) => at > now - this.minuteMs), { at: now, method }];
    const points = this.recent.reduce((sum, call) => sum + (call.method === 'GET' ? 1 : 5), 0);
    const creations = this.recent.filter((call) => call.method === 'POST').length;
    if (points <= POINTS_A_MINUTE && creations <= CREATIONS_A_MINUTE) return undefined;
    this.refusedAsTooFast++;
    const headers = { 'retry-after': String(this.minuteMs / 1000) };
    return { status: 403, headers, json: { message: 'You have exceeded a secondary rate limit.' } };
  }

  /** Doc: "Best practices for using the REST API". A conditional request that gets 304 does not count. */
  count(resource: Resource, status: number): void {
    if (status === 304 || this.remaining[resource] === 0) return;
    this.remaining[resource]--;
    this.counted++;
  }
}
