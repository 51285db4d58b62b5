export const LIMITS = {
  bodyBytes: 1024 * 1024,
  changesPerRequest: 100,
  metadataBytes: 64 * 1024,
  metadataDepth: 32,
  requestsInFlight: 10_000,
  logBytes: 10 * 1024 * 1024,
  pageSize: 500,
  refLength: 1_000,
  idempotencyKeyLength: 1_000,
  pauseReasonLength: 1_000,
  priority: 1_000,
} as const;
