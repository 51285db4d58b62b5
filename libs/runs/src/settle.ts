import { CHANNELS, isFailure } from '@landq/contracts';
import type { Tx } from '@landq/database';
import { repeatAfter, type Repeats } from '@landq/planner';
import { notify } from '@landq/platform-publish';
import { markRunStopping, type RunKey, type RunValues } from '@landq/storage';
import { runId, type RunResult } from './run';

type OpenRun = Pick<RunValues, 'repeats' | 'refOnRemote'> & { status: string };

/** What the end of a run means, for a build, a try and a validation alike. */
export interface Settlement {
  /** The status to store. */
  status: RunResult['status'];
  /** `none` is CI's answer that it has no verdict. A run that landq stopped or lost hold of was `interrupted`. */
  verdict: 'passed' | 'failed' | 'none' | 'interrupted';
  /** If it is set, the result does not count, and the owner must queue the same run again with these counts. */
  repeats?: Repeats;
}

/** Decides whether a result counts, or its run is repeated. */
export function settleRun(run: OpenRun, result: RunResult, retries: number): Settlement {
  const { status } = result;
  // A failure after the run was told to stop may have been caused by the stop.
  if (run.status === 'stopping') return { status: 'cancelled', verdict: 'interrupted' };
  if (status === 'passed') return { status, verdict: 'passed' };

  const repeats = repeatAfter('no-verdict', run.repeats, retries);
  if (result.noVerdict || (status === 'cancelled' && run.status === 'running'))
    return { status, verdict: 'none', repeats };
  if (!isFailure(status)) return { status, verdict: 'interrupted' };
  // A command that is killed, or finds no space, in its repeat too may be causing that itself.
  if (result.doubt === 'outside-cause' && repeats) return { status: 'lost', verdict: 'none', repeats };
  const ending = result.runAgain ? 'flake' : 'failure';
  return { status, verdict: 'failed', repeats: repeatAfter(ending, run.repeats, retries) };
}

/**
 * Tells a run that is no longer wanted to stop. It keeps its slot until its runner has seen it stop. Returns false if
 * CI never got the run, so that its owner can end it at once. CI may start as soon as the branch is pushed.
 */
export async function askToStop(tx: Tx, key: RunKey, { status, refOnRemote }: OpenRun): Promise<boolean> {
  if (status === 'queued' && !refOnRemote) return false;
  await markRunStopping(tx, key);
  notify(tx, CHANNELS.runStopping, runId(key));
  return true;
}
