import { z } from 'zod';
import { Submission } from './api';
import { Reason } from './entities';

export const NewTry = Submission.pick({ changes: true });

export const TryResult = Reason.pick({ message: true, paths: true, tests: true }).extend({
  status: z.enum(['passed', 'failed', 'conflict', 'error']),
});
export type TryResult = z.infer<typeof TryResult>;

export const TryView = TryResult.extend({
  id: z.number(),
  status: z.enum(['waiting', 'running', ...TryResult.shape.status.options]),
  changes: z.array(z.object({ ref: z.string(), sha: z.string() })),
  actor: z.string(),
  build: z.number().nullable().describe('The build that runs it or decided it'),
  createdAt: z.string(),
  endedAt: z.string().nullable(),
});
export type TryView = z.infer<typeof TryView>;
