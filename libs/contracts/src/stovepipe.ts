import { defineTopic, intentId } from '@landq/platform-publish';
import { z } from 'zod';
import { BuildStatus } from './entities';
import { QueueName } from './ids';
import { JobView } from './jobs';

const N = z.number().int().positive();

export const validationId = (queue: string, n: number): string => `${queue}/validation/${n}`;
/** A commit of the target. Stovepipe numbers commits in the order in which it sees them. */
export const commitId = (queue: string, n: number): string => `${queue}/commit/${n}`;

/** merge-signal, a forge's webhook → stovepipe: the target may have a new head. */
export const headMoved = defineTopic({
  name: 'stovepipe',
  payload: z.object({ queue: QueueName, cause: z.array(z.union([z.string(), z.number()])) }),
  intent: ({ queue, cause }) => intentId(queue, ...cause),
});

export const validationPlanned = defineTopic({
  name: 'validate',
  payload: z.object({ queue: QueueName, validation: N, job: N.optional() }),
  intent: ({ queue, validation, job }) =>
    intentId(validationId(queue, validation), ...(job ? ['job', job] : [])),
});

export const bookmarkMoved = defineTopic({
  name: 'promote',
  payload: z.object({ queue: QueueName, commit: N }),
  intent: ({ queue, commit }) => intentId(commitId(queue, commit), 'green'),
});

export const revertDue = defineTopic({
  name: 'revert',
  payload: z.object({ queue: QueueName, commit: N }),
  intent: ({ queue, commit }) => intentId(commitId(queue, commit), 'revert'),
});

export const Verdict = z.enum(['green', 'red']);
export type Verdict = z.infer<typeof Verdict>;

export const Purpose = z.enum(['head', 'search', 'scope']);
export type Purpose = z.infer<typeof Purpose>;

export const ValidationStatus = z.enum([...BuildStatus.exclude(['conflict']).options, 'error']);
export type ValidationStatus = z.infer<typeof ValidationStatus>;

export const Culprit = z.object({
  sha: z.string(),
  subject: z.string(),
  author: z.string(),
  validation: z.number().describe('The validation that this commit itself failed'),
  request: z.string().nullable().describe('Null for a direct push'),
  submittedBy: z.string().nullable(),
  pull: z.object({ number: z.number(), url: z.string() }).nullable(),
  agentId: z.string().nullable(),
  revert: z.string().nullable().describe('The request that reverts it'),
});
export type Culprit = z.infer<typeof Culprit>;

export const VerdictView = z.object({
  sha: z.string(),
  subject: z.string(),
  verdict: Verdict,
  scopes: z.array(z.string()).describe('What was validated; the others had not changed since a green commit'),
  redScopes: z.array(z.string()).describe('The scopes that are not known to be green at this commit'),
  validation: z.number(),
  culprit: Culprit.nullable().describe('For a red commit, the first bad one beneath it, once that is known'),
  at: z.string(),
});
export type VerdictView = z.infer<typeof VerdictView>;

export const ValidationView = z.object({
  id: z.number(),
  status: ValidationStatus,
  purpose: Purpose,
  headSha: z.string(),
  baseSha: z.string().nullable().describe('The last green commit; null for a run in full'),
  scopes: z.array(z.string()).nullable(),
  ref: z.string().nullable().describe('The branch on the remote that holds `headSha`, where CI needs one'),
  detail: z.string().nullable(),
  url: z.string().nullable(),
  jobs: z.array(JobView),
  createdAt: z.string(),
  endedAt: z.string().nullable(),
});
export type ValidationView = z.infer<typeof ValidationView>;

export const VerifyView = z.object({
  enabled: z.boolean(),
  green: z.string().nullable(),
  head: z.string().nullable(),
  promote: z.object({ ref: z.string(), waitingOn: z.string().nullable() }).nullable(),
});
export type VerifyView = z.infer<typeof VerifyView>;

export const VerdictEvent = z.object({
  type: z.literal('verdict'),
  sha: z.string(),
  verdict: Verdict,
  note: z.string().optional(),
});
export type VerdictEvent = z.infer<typeof VerdictEvent>;
