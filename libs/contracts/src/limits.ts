export const LIMITS = {
  bodyBytes: 1024 * 1024,
  changesPerRequest: 100,
  metadataBytes: 64 * 1024,
  metadataDepth: 32,
  requestsInFlight: 10_000,
  triesInFlight: 100,
  /** In one `jobs`, with each shard counted. */
  jobs: 256,
  logBytes: 10 * 1024 * 1024,
  /** The files that one job keeps, the size of each, and the size of them all. */
  artifacts: 1_000,
  artifactBytes: 25 * 1024 * 1024,
  jobArtifactBytes: 100 * 1024 * 1024,
  pageSize: 500,
  refLength: 1_000,
  idempotencyKeyLength: 1_000,
  pauseReasonLength: 1_000,
  priority: 1_000,
  /** These two are for all the reports of one run together. */
  reportBytes: 100 * 1024 * 1024,
  reportedTests: 100_000,
  /** How many of a run's failed tests are kept. */
  failedTests: 100,
  testNameLength: 2_000,
  trackedTests: 2_000,
  quarantinedTests: 500,
  quarantineDays: 90,
  freezes: 50,
  searchLength: 200,
  statsDays: 366,
  replayedRequests: 2_000,
  replayedJobs: 4_000,
} as const;

/** A day covers a review that waits overnight, and is short beside the pace at which tools and services change. */
export const DEFAULT_RESULT_AGE_HOURS = 24;
