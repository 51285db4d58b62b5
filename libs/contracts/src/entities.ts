import { z } from 'zod';
import { FailedTest } from './tests';

export const Strategy = z.enum(['squash', 'rebase', 'merge']);
export type Strategy = z.infer<typeof Strategy>;

export const FinalStatus = z.enum(['landed', 'rejected', 'cancelled', 'error']);
export type FinalStatus = z.infer<typeof FinalStatus>;

export const RequestStatus = z.enum(['accepted', 'speculating', 'landing', ...FinalStatus.options]);
export type RequestStatus = z.infer<typeof RequestStatus>;

export const IN_FLIGHT_STATUSES = ['accepted', 'speculating', 'landing'] as const;

export const isFinal = (status: string): status is FinalStatus =>
  (FinalStatus.options as string[]).includes(status);

/** A request goes back to `speculating` only when its landing is handed back. A final status never changes. */
export function requestMayMove(from: RequestStatus, to: RequestStatus): boolean {
  if (isFinal(from)) return false;
  return isFinal(to) || to === 'speculating' || (to === 'landing' && from === 'speculating');
}

export const RejectionKind = z.enum(['conflict', 'build-failed', 'build-timeout', 'stale', 'invalid']);
export type RejectionKind = z.infer<typeof RejectionKind>;

export const Reason = z.object({
  kind: z.enum([...RejectionKind.options, 'landed', 'already-landed', 'cancelled', 'internal']),
  message: z.string(),
  build: z.number().optional().describe('The build that decided it'),
  job: z.number().optional().describe('The job of that build that failed'),
  paths: z.array(z.string()).optional().describe('The paths that conflict'),
  tests: z.array(FailedTest).optional().describe('The tests that failed'),
});
export type Reason = z.infer<typeof Reason>;

/** How a request ends. It is stored as soon as it is decided, and `conclude` then makes it the request's status. */
export const Ending = z.discriminatedUnion('status', [
  z.object({
    status: z.literal('landed'),
    reason: Reason,
    landedSha: z.string(),
    /** Absent if the change was on the target before it was submitted. */
    landing: z.number().optional(),
  }),
  z.object({ status: FinalStatus.exclude(['landed']), reason: Reason, actor: z.string().optional() }),
]);
export type Ending = z.infer<typeof Ending>;

/** The number of the landing that pushed a request, if one did. */
export const landingOf = (ending: Ending | null): number | undefined =>
  ending?.status === 'landed' ? ending.landing : undefined;

export const rejection = (kind: RejectionKind, message: string, more: Partial<Reason> = {}): Ending => ({
  status: 'rejected',
  reason: { kind, message, ...more },
});

/** Where changes land: a repository's URL without its credentials, and a branch. */
export const Destination = z.object({ repo: z.string(), target: z.string() });
export type Destination = z.infer<typeof Destination>;

export const BatchState = z.enum(['waiting', 'landing', 'merged', 'dropped']);
export type BatchState = z.infer<typeof BatchState>;

export const BuildStatus = z.enum([
  'queued',
  'running',
  'stopping',
  'passed',
  'failed',
  'timed-out',
  'conflict',
  'cancelled',
  'lost',
]);
export type BuildStatus = z.infer<typeof BuildStatus>;

/** A `waiting` job has no slot yet, and a `queued` one has. */
export const JobStatus = z.enum(['waiting', ...BuildStatus.options]);
export type JobStatus = z.infer<typeof JobStatus>;

/** The statuses in which a job counts against its budget, and in which a build has not ended. */
export const SLOT_STATUSES = ['queued', 'running', 'stopping'] as const;
export const holdsSlot = (status: string): boolean => SLOT_STATUSES.some((held) => held === status);

/** Why a landing did not reach the target. */
export const LandingFailure = z.discriminatedUnion('kind', [
  /** The remote refused the push. */
  z.object({ kind: z.literal('refused'), message: z.string() }),
  /** landq handed the landing back itself. */
  z.object({
    kind: z.literal('returned'),
    message: z.string(),
    /** Batches that the gate found untested, with the scopes that no build covered. */
    untested: z.array(z.object({ batch: z.number(), missing: z.array(z.string()) })).optional(),
    /** Batches that must leave the line, such as one whose branch has moved. */
    ended: z.array(z.object({ batch: z.number(), ending: Ending })).optional(),
  }),
]);
export type LandingFailure = z.infer<typeof LandingFailure>;
