import { z } from 'zod';
import { ActionEvent, ActionKind } from './activity';
import { BuildStatus, JobStatus, Destination, Reason, RequestStatus, Strategy } from './entities';
import { PullView } from './forge';
import { FreezeView } from './freezes';
import { JobName, JobView, PassedJob } from './jobs';
import { LIMITS } from './limits';
import { PauseView } from './pauses';
import { VerdictEvent } from './stovepipe';
import { ForgivenTests } from './tests';
import { Priority } from './values';
import { Waited } from './waited';

function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeper(inner, levels - 1));
}

export const Metadata = z
  .record(z.string(), z.unknown())
  .refine((value) => !nestsDeeper(value, LIMITS.metadataDepth), {
    message: `is nested deeper than the limit of ${LIMITS.metadataDepth} levels`,
    abort: true,
  })
  .refine(
    (value) => new TextEncoder().encode(JSON.stringify(value)).length <= LIMITS.metadataBytes,
    'is over the limit of 64 KiB',
  );

export const Submission = z.strictObject({
  changes: z
    .array(z.string().min(1).max(LIMITS.refLength))
    .min(1, 'needs at least one change')
    .max(LIMITS.changesPerRequest, `is over the limit of ${LIMITS.changesPerRequest} changes in a request`)
    .describe('Branches, tags, commits or pull requests, bottom of the stack first'),
  strategy: Strategy.optional(),
  priority: Priority.optional().describe('Higher goes first; default 0'),
  idempotencyKey: z.string().min(1).max(LIMITS.idempotencyKeyLength).optional(),
  metadata: Metadata.optional(),
  agentId: z.string().min(1).max(100).optional(),
});
export type Submission = z.infer<typeof Submission>;

export const HistoryEntry = z.object({
  at: z.string(),
  status: RequestStatus,
  note: z.string().optional(),
  actor: z.string().optional(),
  action: ActionKind.optional().describe('Set if a person did something that left the status as it was'),
});
export type HistoryEntry = z.infer<typeof HistoryEntry>;

export const Receipt = z.object({
  landing: z.number(),
  oldTip: z.string(),
  newTip: z.string(),
  builds: z.array(z.number()).describe('The passed builds that vouched for the push'),
  jobs: z.array(PassedJob).describe('Each job that the push needed'),
  requests: z.array(z.string()),
  ...ForgivenTests.shape,
});
export type Receipt = z.infer<typeof Receipt>;

export const RequestView = z.object({
  id: z.string(),
  status: RequestStatus,
  changes: z.array(z.object({ ref: z.string(), sha: z.string(), pull: PullView.optional() })),
  waitingOn: z.string().nullable(),
  waitsForPerson: z
    .boolean()
    .describe('Its pull request needs an approval, or something else that only a person can give'),
  needsOwner: z
    .boolean()
    .describe('It waits for a person, or it failed and has been neither followed up nor given up'),
  reason: Reason.nullable(),
  landedSha: z.string().nullable(),
  metadata: z.record(z.string(), z.unknown()).nullable(),
  history: z.array(HistoryEntry),
  strategy: Strategy,
  priority: z.number(),
  agentId: z.string().nullable(),
  createdAt: z.string(),
  endedAt: z.string().nullable(),
  expectedAt: z
    .string()
    .nullable()
    .describe('When it is expected to land. Null behind a build that is overdue'),
  expectedIsGuess: z.boolean().describe('No build like those that it waits for has passed yet'),
  scopes: z.array(z.string()).nullable(),
  scopeNote: z.string().nullable().describe('Why it affects every scope'),
  receipt: Receipt.nullable(),
  destination: Destination.nullable().describe('The repository and target that it was accepted for'),
  waited: Waited.nullable().describe('Where its time went. In a list, null for a request in flight'),
  retry: z.string().nullable().describe('The request that last submitted its changes again'),
  revert: z.string().nullable().describe('The request that last set out to revert it'),
  revertOf: z.string().nullable(),
  brokeTarget: z
    .object({ validation: z.number() })
    .nullable()
    .describe('Set if stovepipe named it as a culprit, with the validation that it failed'),
});
export type RequestView = z.infer<typeof RequestView>;

export const BuildView = z.object({
  id: z.number(),
  status: BuildStatus,
  requests: z
    .array(z.string())
    .describe('What the candidate adds to the target, in order; the last is its head'),
  vouchesFor: z.array(z.string()),
  try: z.number().optional().describe('The try that it builds, in place of any request'),
  scopes: z.array(z.string()),
  targetSha: z.string(),
  baseSha: z.string().nullable(),
  headSha: z.string().nullable(),
  ref: z
    .string()
    .nullable()
    .describe('The branch on the remote that holds the candidate, where CI needs one'),
  url: z.string().nullable(),
  detail: z.string().nullable(),
  rerun: z.number(),
  jobs: z.array(JobView),
  inPlay: z.boolean().describe('Its path can still come true'),
  createdAt: z.string(),
  startedAt: z.string().nullable(),
  endedAt: z.string().nullable(),
});
export type BuildView = z.infer<typeof BuildView>;

export const BuildReport = z.strictObject({
  status: z.enum(['running', 'passed', 'failed', 'cancelled']),
  url: z
    .url({ protocol: /^https?$/ })
    .max(2_000)
    .optional(),
});
export type BuildReport = z.infer<typeof BuildReport>;

export const LogView = z.object({
  text: z.string(),
  offset: z.number().describe('The byte of the whole log at which `text` begins'),
  nextOffset: z.number(),
  finished: z.boolean(),
});
export type LogView = z.infer<typeof LogView>;

export const QueueView = z.object({
  name: z.string(),
  repo: z.string().describe("The repository's URL or path, with no credentials"),
  target: z.string().nullable(),
  tip: z.string().nullable(),
  paused: z.boolean(),
  pauses: z.array(PauseView).describe('Those in force now, oldest first'),
  pauseReason: z.string().nullable().describe('This, pausedBy and pausedAt are of the latest pause'),
  pausedBy: z.string().nullable(),
  pausedAt: z.string().nullable(),
  freezes: z.array(FreezeView).describe('Those in force now'),
  frozenUntil: z
    .string()
    .nullable()
    .describe('When those have ended, and so have all that overlap them. Null if there is no such time'),
  inFlight: z.number(),
  slotsInUse: z.number(),
  buildBudget: z.number(),
  lastEventId: z.number(),
});
export type QueueView = z.infer<typeof QueueView>;

export const MessageView = z.object({
  topic: z.string(),
  id: z.string(),
  state: z.enum(['pending', 'consumed', 'dead']),
  attempts: z.number(),
  fault: z.string().nullable(),
  createdAt: z.string(),
});
export type MessageView = z.infer<typeof MessageView>;

export const DeadLetterView = z.object({
  id: z.number(),
  topic: z.string(),
  intentId: z.string(),
  payload: z.string(),
  error: z.string(),
  entity: z.string().nullable(),
  resolution: z.string().nullable(),
  createdAt: z.string(),
  redrivenAt: z.string().nullable(),
  closedAt: z.string().nullable(),
  outcome: z.string().nullable().describe('How it was dealt with. Null while it is open'),
  endedRequest: z
    .string()
    .nullable()
    .describe('Its request, if that ended as an error. Only a retry moves it, and a redrive does not'),
});
export type DeadLetterView = z.infer<typeof DeadLetterView>;

export const QueueEventData = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('request'),
    request: z.string(),
    status: RequestStatus,
    note: z.string().optional(),
  }),
  z.object({
    type: z.literal('build'),
    build: z.number(),
    status: BuildStatus,
    request: z.string().optional(),
    try: z.number().optional(),
  }),
  JobName.extend({ type: z.literal('job'), job: z.number(), build: z.number(), status: JobStatus }),
  z.object({ type: z.literal('target'), sha: z.string(), direct: z.boolean() }),
  z.object({
    type: z.literal('queue'),
    paused: z.boolean(),
    reason: z.string().optional(),
    actor: z.string().optional(),
  }),
  VerdictEvent,
  ActionEvent,
]);
export type QueueEventData = z.infer<typeof QueueEventData>;
export type QueueEvent = QueueEventData & { id: number; at: string };

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export const isoTime = (ms: number): string => new Date(ms).toISOString();
export const isoTimeOrNull = (ms: number | null): string | null => (ms === null ? null : isoTime(ms));
