import { z } from 'zod';

export const Strategy = z.enum(['squash', 'rebase', 'merge']);
export type Strategy = z.infer<typeof Strategy>;

export const FinalStatus = z.enum(['landed', 'rejected', 'cancelled', 'error']);
export type FinalStatus = z.infer<typeof FinalStatus>;

export const RequestStatus = z.enum(['accepted', 'speculating', 'landing', ...FinalStatus.options]);
export type RequestStatus = z.infer<typeof RequestStatus>;

export const isFinal = (status: string): status is FinalStatus =>
  (FinalStatus.options as string[]).includes(status);

/** A landing that is handed back is the only step back to `speculating`, and a final status never changes. */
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
  paths: z.array(z.string()).optional().describe('The paths that conflict'),
});
export type Reason = z.infer<typeof Reason>;

/** The verdict on a request, stored when it is reached. `conclude` makes it the request's status. */
export interface Ending {
  status: FinalStatus;
  reason: Reason;
  landedSha?: string;
  landing?: number;
  actor?: string;
}

export const rejection = (kind: RejectionKind, message: string, more: Partial<Reason> = {}): Ending => ({
  status: 'rejected',
  reason: { kind, message, ...more },
});

export type BatchState = 'waiting' | 'landing' | 'merged' | 'dropped';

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

/** The statuses that count against the build budget. */
export const SLOT_STATUSES: readonly BuildStatus[] = ['queued', 'running', 'stopping'];
export const holdsSlot = (status: BuildStatus): boolean => SLOT_STATUSES.includes(status);
export const isFailure = (status: BuildStatus): boolean => status === 'failed' || status === 'timed-out';

/** `dispatched` may still be called off. From `pushing` on, only the remote decides. */
export type LandingState = 'dispatched' | 'pushing' | 'finished' | 'recorded';

export type LandingResult =
  | { kind: 'landed' }
  /** The remote said no to the push. */
  | { kind: 'refused'; message: string }
  | {
      kind: 'returned';
      message: string;
      /** Batches that the gate found untested, with the scopes that no build covered. */
      untested?: { batch: number; missing: string[] }[];
      /** Batches that turned out to be at fault themselves. */
      ended?: { batch: number; ending: Ending }[];
    };
