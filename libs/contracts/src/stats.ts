import { z } from 'zod';
import { RejectionKind } from './entities';

export const StatsPeriod = z.enum(['1h', '24h', '7d', '14d']);
export type StatsPeriod = z.infer<typeof StatsPeriod>;

export const Tally = z.object({
  from: z.string(),
  to: z.string(),
  landed: z.number(),
  rejected: z.number(),
  p50Sec: z.number().nullable().describe('The median time from submission to landing'),
  p95Sec: z.number().nullable(),
  builds: z.number().describe('Builds that ran and ended, whatever their result'),
  ciSec: z.number(),
});
export type Tally = z.infer<typeof Tally>;

export const StatsView = z.object({
  total: Tally,
  steps: z.array(Tally).describe('The period in equal steps, oldest first; the last is under way'),
  rejections: z.array(z.object({ kind: RejectionKind, count: z.number() })),
});
export type StatsView = z.infer<typeof StatsView>;
