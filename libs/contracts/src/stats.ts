import { z } from 'zod';
import { RejectionKind } from './entities';
import { JobName } from './jobs';
import { Waited } from './waited';

export const StatsPeriod = z.enum(['1h', '24h', '7d', '14d']);
export type StatsPeriod = z.infer<typeof StatsPeriod>;

/** Either a period that ends now, or any window in the past. */
export interface StatsWindow {
  period?: StatsPeriod;
  from?: string;
  to?: string;
}

export const Tally = z.object({
  from: z.string(),
  to: z.string(),
  landed: z.number(),
  alreadyLanded: z.number().describe('Those of `landed` that were on the target already'),
  rejected: z.number(),
  cancelled: z.number(),
  errors: z.number(),
  p50Sec: z.number().nullable().describe('The median time from submission to landing'),
  p95Sec: z.number().nullable(),
  builds: z.number().describe('Builds that ran and ended, whatever their result'),
  ciSec: z.number(),
  savedCiSec: z.number().describe('The length of the passes that landings reused, and did not run again'),
  waited: Waited.nullable().describe('The mean of each part, over the requests that landed'),
});
export type Tally = z.infer<typeof Tally>;

const Delay = z.object({
  heldUpSec: z.number().describe('The time that others waited for it, summed'),
  heldUp: z.number().describe('How many requests waited for it'),
});

export const StatsView = z.object({
  total: Tally,
  steps: z.array(Tally).describe('The period in equal steps, oldest first; the last is under way'),
  rejections: z.array(z.object({ kind: RejectionKind, count: z.number() })),
  slowestChanges: z
    .array(Delay.extend({ request: z.string(), name: z.string() }))
    .describe('The changes that held others up most'),
  slowestScopes: z.array(Delay.extend({ scope: z.string() })),
  slowestJobs: z.array(Delay.extend(JobName.shape)).describe('The jobs that requests waited for most'),
  buildsSince: z
    .string()
    .nullable()
    .describe('Set if the window goes back further than builds are kept. Those before are not counted'),
});
export type StatsView = z.infer<typeof StatsView>;

const Outcome = z.object({ p50Sec: z.number(), p95Sec: z.number(), ciSec: z.number() });

export const ReplayView = z.object({
  from: z.string(),
  to: z.string(),
  requests: z.number().describe('How many requests were replayed'),
  leftOut: z.number().describe('Those with no build that decided them, and the oldest beyond the limit'),
  real: Outcome.describe(
    'What happened to them, counting only the waits for slots, builds and changes ahead',
  ),
  scenarios: z
    .array(Outcome.extend({ name: z.string(), buildBudget: z.number(), maxChangesPerBuild: z.number() }))
    .describe(
      "The first has the queue's present settings. Its distance from `real` shows how far to trust the rest",
    ),
});
export type ReplayView = z.infer<typeof ReplayView>;
