import {
  bookmarkMoved,
  commitId,
  isFailure,
  shortSha,
  type ValidationStatus,
  type Verdict,
} from '@landq/contracts';
import { EVERY_SCOPE } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import { liftPauses, pauseQueue, publishWebhooks } from '@landq/queue';
import { type RunResult, settleRun } from '@landq/runs';
import {
  type CommitRow,
  decideCommit,
  type DecidedCommit,
  getCommit,
  getDecidedCommit,
  getValidation,
  listValidationsOf,
  listVerdictsFrom,
  updateCommit,
  updateValidation,
  type ValidationRow,
} from '@landq/storage';
import { advance, scopeNames } from './advance';
import { scopesToTestAlone } from './choose';
import { type LockedStovepipe, setState } from './locked';
import { queueValidation } from './validations';
import { verdictView } from './views';

/** `error` is for a validation that landq could not start. */
export type ValidationResult = RunResult | { status: 'error'; detail: string };

/** The actor's name for what stovepipe does by itself. */
export const STOVEPIPE = 'stovepipe';

async function publishVerdict(
  { locked, config }: LockedStovepipe,
  event: 'green' | 'red',
  n: number,
): Promise<void> {
  const { tx, queue } = locked;
  await publishWebhooks(locked, config, commitId(queue, n), event, async () =>
    verdictView(tx, await getDecidedCommit(tx, queue, n)),
  );
}

/** Moves the bookmark to a green commit, unless that would move it backward. */
export async function recordGreen(stovepipe: LockedStovepipe, commit: DecidedCommit): Promise<void> {
  const { locked, state, config } = stovepipe;
  if (commit.n < state.floor) return;
  await setState(stovepipe, { floor: commit.n });
  if (commit.n === state.lastCommit) {
    const doer = { actor: STOVEPIPE, reason: 'the target is green again' };
    await liftPauses(locked, ({ kind }) => kind === 'red-head', doer);
  }
  if (commit.behind) return;

  await setState(stovepipe, { green: commit.sha, greenCommit: commit.n });
  if (config.verify.promote)
    await publish(locked.tx, bookmarkMoved, { queue: locked.queue, commit: commit.n });
  await publishVerdict(stovepipe, 'green', commit.n);
}

/** Only the first red commit pauses the queue, so that a person can resume it to land the fix. */
async function pauseIfFirstRed({ locked, state }: LockedStovepipe, commit: CommitRow): Promise<void> {
  const decided = await listVerdictsFrom(locked.tx, locked.queue, Math.max(state.floor, state.since));
  const isFirst = decided.filter(({ verdict }) => verdict === 'red').length === 1;
  const reason = `${STOVEPIPE} found the target red at ${shortSha(commit.sha)}`;
  if (isFirst) await pauseQueue(locked, 'red-head', { actor: STOVEPIPE, reason });
}

async function recordVerdict(
  stovepipe: LockedStovepipe,
  commit: CommitRow,
  run: ValidationRow,
  verdict: Verdict,
  note?: string,
): Promise<void> {
  const { locked, config } = stovepipe;
  const covers = run.covers ?? [EVERY_SCOPE];
  // The red scopes stay unknown if each scope is about to be tested alone.
  const redScopes = scopesToTestAlone(covers, scopeNames(config)).length > 0 ? null : covers;
  const decided = await decideCommit(locked.tx, commit, {
    verdict,
    validation: run.n,
    covers,
    redScopes: verdict === 'green' ? [] : redScopes,
    culprit: commit.culprit,
    decidedAt: locked.now,
  });
  locked.events.push({ type: 'verdict', sha: commit.sha, verdict, note });
  if (verdict === 'green') await recordGreen(stovepipe, decided);
}

/** Records which scopes of a red commit are red, once each has been tested alone. */
async function recordRedScopes({ locked, config }: LockedStovepipe, commit: CommitRow): Promise<void> {
  const runs = await listValidationsOf(locked.tx, locked.queue, commit.n);
  const statusIn = (scope: string): ValidationStatus | undefined =>
    runs.findLast(({ purpose, covers }) => purpose === 'scope' && covers?.[0] === scope)?.status;
  const isSettled = (status = 'queued'): boolean =>
    status === 'passed' || status === 'error' || isFailure(status);

  const scopes = scopesToTestAlone(commit.covers, scopeNames(config));
  if (!scopes.map(statusIn).every(isSettled)) return;
  const red = scopes.filter((scope) => statusIn(scope) !== 'passed');
  // If every scope passes alone, they fail only together, so none of them is called green.
  await updateCommit(locked.tx, commit, { redScopes: red.length > 0 ? red : commit.covers });
}

/** Frees a validation's slot and records its result, unless it has ended. Only a pass or a failure gives a verdict. */
export async function endValidation(
  stovepipe: LockedStovepipe,
  n: number,
  result: ValidationResult,
): Promise<void> {
  const { locked, config, state } = stovepipe;
  const { tx, queue } = locked;
  const run = await getValidation(tx, queue, n);
  if (run.endedAt !== null) return;
  const { status, repeats } =
    result.status === 'error'
      ? { status: result.status, repeats: undefined }
      : settleRun(run, result, config.verify.retries);
  await updateValidation(tx, run, { ...result, status, leaseUntil: null, endedAt: locked.now });

  const commit = await getCommit(tx, queue, run.commitN);
  let turnedRed = false;
  if (repeats) {
    const { commitN, purpose, baseSha, covers } = run;
    await queueValidation(stovepipe, { commitN, purpose, headSha: commit.sha, baseSha, covers, repeats });
  } else if (run.purpose === 'scope') {
    if (commit.redScopes === null) await recordRedScopes(stovepipe, commit);
  } else if (commit.verdict === null && (status === 'passed' || isFailure(status))) {
    turnedRed = isFailure(status);
    await recordVerdict(stovepipe, commit, run, turnedRed ? 'red' : 'green');
  } else if (commit.verdict === 'red' && status === 'passed') {
    const note = 'It passed when it was validated again, so it is not blamed.';
    await recordVerdict(stovepipe, commit, run, 'green', note);
  } else if (commit.verdict === 'green' && isFailure(status)) {
    const note = 'It failed when it was validated again, so nobody is blamed until it passes.';
    locked.events.push({ type: 'verdict', sha: commit.sha, verdict: 'green', note });
  }
  await advance(stovepipe);

  // This comes after `advance`, so that the webhook names the culprit if one is known.
  if (turnedRed && run.purpose === 'head' && commit.n >= state.floor) {
    await publishVerdict(stovepipe, 'red', commit.n);
    if (config.verify.onRed === 'pause') await pauseIfFirstRed(stovepipe, commit);
  }
}
