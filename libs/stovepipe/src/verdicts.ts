import { bookmarkMoved, commitId, isFailure, shortSha, type Verdict } from '@landq/contracts';
import { EVERY_SCOPE } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import { liftPauses, pauseQueue, publishWebhooks } from '@landq/queue';
import { closeBuild, stopJobsOf } from '@landq/runs';
import {
  type BuildRow,
  type CommitRow,
  decideCommit,
  type DecidedCommit,
  getCommit,
  getDecidedCommit,
  listOpenBuilds,
  listVerdictsFrom,
  updateCommit,
} from '@landq/storage';
import { advance, scopeNames } from './advance';
import { scopesToTestAlone } from './choose';
import { type LockedStovepipe, setState } from './locked';
import { asValidation, listValidations, type ValidationRow } from './validations';
import { verdictView } from './views';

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
  const runs = await listValidations(locked.tx, locked.queue, commit.n, commit.n);
  const statusIn = (scope: string): string | undefined =>
    runs.findLast(({ purpose, covers }) => purpose === 'scope' && covers?.[0] === scope)?.status;
  const isSettled = (status = 'queued'): boolean =>
    status === 'passed' || status === 'error' || isFailure(status);

  const scopes = scopesToTestAlone(commit.covers, scopeNames(config));
  if (!scopes.map(statusIn).every(isSettled)) return;
  const red = scopes.filter((scope) => statusIn(scope) !== 'passed');
  // If every scope passes alone, they fail only together, so none of them is called green.
  await updateCommit(locked.tx, commit, { redScopes: red.length > 0 ? red : commit.covers });
}

/** Records what an ended validation says. Only a pass or a failure gives a verdict. Returns whether its commit turned red. */
async function judge(stovepipe: LockedStovepipe, run: ValidationRow): Promise<boolean> {
  const { locked } = stovepipe;
  const { status } = run;
  const commit = await getCommit(locked.tx, locked.queue, run.commitN);
  if (run.purpose === 'scope') {
    if (commit.redScopes === null) await recordRedScopes(stovepipe, commit);
  } else if (commit.verdict === null && (status === 'passed' || isFailure(status))) {
    await recordVerdict(stovepipe, commit, run, isFailure(status) ? 'red' : 'green');
    return isFailure(status);
  } else if (commit.verdict === 'red' && status === 'passed') {
    const note = 'It passed when it was validated again, so it is not blamed.';
    await recordVerdict(stovepipe, commit, run, 'green', note);
  } else if (commit.verdict === 'green' && isFailure(status)) {
    const note = 'It failed when it was validated again, so nobody is blamed until it passes.';
    locked.events.push({ type: 'verdict', sha: commit.sha, verdict: 'green', note });
  }
  return false;
}

/** Acts on the end of a job, which has freed a slot and ended these validations, if any. */
export async function followValidations(stovepipe: LockedStovepipe, ended: BuildRow[]): Promise<void> {
  const { locked, config, state } = stovepipe;
  const turnedRed: ValidationRow[] = [];
  for (const run of ended.map(asValidation)) {
    await stopJobsOf(locked, run);
    if (await judge(stovepipe, run)) turnedRed.push(run);
  }
  await advance(stovepipe);

  // This comes after `advance`, so that the webhook names the culprit if one is known.
  for (const { commitN } of turnedRed.filter((run) => run.purpose === 'head' && run.commitN >= state.floor)) {
    await publishVerdict(stovepipe, 'red', commitN);
    if (config.verify.onRed === 'pause')
      await pauseIfFirstRed(stovepipe, await getCommit(locked.tx, locked.queue, commitN));
  }
}

/** Ends as an error the validation that landq could not start, or the one that lists a job that it could not start. */
export async function failValidation(
  stovepipe: LockedStovepipe,
  { validation, job }: { validation: number; job?: number },
  detail: string,
): Promise<void> {
  const { locked } = stovepipe;
  const open = await listOpenBuilds(locked.tx, 'validation', locked.queue, job);
  const run = open.find(({ n }) => job !== undefined || n === validation);
  if (run) await followValidations(stovepipe, [await closeBuild(locked, run, { status: 'error', detail })]);
}
