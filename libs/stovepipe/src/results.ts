import { bookmarkMoved, commitId, shortSha, type ValidationStatus } from '@landq/contracts';
import { EVERY_SCOPE } from '@landq/planner';
import { publish } from '@landq/platform-publish';
import { pauseQueue, publishWebhooks, resumeQueue } from '@landq/queue';
import { advance, scopeNames } from './advance';
import { scopesApart } from './choose';
import { type Pipe, planValidation } from './pipe';
import { type CommitRow, stovepipes, targetCommits, type ValidationRow, validations } from './tables';
import { verdictView } from './views';

export type ValidationResult = Partial<Pick<ValidationRow, 'detail' | 'url' | 'covers'>> & {
  status: Exclude<ValidationStatus, 'queued' | 'running' | 'stopping'>;
};

export const STOVEPIPE = 'stovepipe';
const PAUSED_FOR = `${STOVEPIPE} found the target red at`;

const hasFailed = ({ status }: ValidationRow): boolean => status === 'failed' || status === 'timed-out';

async function tell({ locked, config }: Pipe, event: 'green' | 'red', n: number): Promise<void> {
  const { tx, queue } = locked;
  await publishWebhooks(locked, config, commitId(queue, n), event, async () =>
    verdictView(tx, await targetCommits.get(tx, queue, n)),
  );
}

/** Moves the bookmark to a green commit, unless that would be a step back. */
export async function noteGreen(pipe: Pipe, commit: CommitRow): Promise<void> {
  const { locked, state, config } = pipe;
  if (commit.n < state.floor) return;
  await stovepipes.update(locked.tx, state, { floor: commit.n });
  const pausedByUs = locked.state.pauseReason?.startsWith(PAUSED_FOR);
  if (pausedByUs && commit.n === state.lastCommit)
    await resumeQueue(locked, 'the target is green again', STOVEPIPE);
  if (commit.behind) return;

  await stovepipes.update(locked.tx, state, { green: commit.sha, greenCommit: commit.n });
  if (config.verify.promote)
    await publish(locked.tx, bookmarkMoved, { queue: locked.queue, commit: commit.n });
  await tell(pipe, 'green', commit.n);
}

/** Only the first red pauses, so that a queue that was resumed can land the fix. */
async function pauseIfFirstRed({ locked, state }: Pipe, commit: CommitRow): Promise<void> {
  const red = await targetCommits.pick(
    locked.tx,
    ['n'],
    "WHERE queue = ? AND n >= ? AND verdict = 'red' LIMIT 2",
    [locked.queue, Math.max(state.floor, state.since)],
  );
  if (red.length === 1 && !locked.state.paused)
    await pauseQueue(locked, `${PAUSED_FOR} ${shortSha(commit.sha)}`, STOVEPIPE);
}

async function recordVerdict(pipe: Pipe, commit: CommitRow, run: ValidationRow): Promise<void> {
  const { locked, config } = pipe;
  const verdict = run.status === 'passed' ? 'green' : 'red';
  const covers = run.covers ?? [EVERY_SCOPE];
  const toBeSplit = scopesApart({ ...commit, covers }, scopeNames(config)).length > 0;
  await targetCommits.update(locked.tx, commit, {
    verdict,
    validation: run.n,
    covers,
    redScopes: verdict === 'green' ? [] : toBeSplit ? null : covers,
    decidedAt: locked.now,
  });
  locked.events.push({ type: 'verdict', sha: commit.sha, verdict });
  if (verdict === 'green') await noteGreen(pipe, commit);
}

/** Where each scope passes alone, they fail only together, and none of them is called green. */
async function recordScopes({ locked, config }: Pipe, commit: CommitRow): Promise<void> {
  const runs = await validations.select(
    locked.tx,
    "WHERE queue = ? AND commit_n = ? AND purpose = 'scope' ORDER BY n",
    [locked.queue, commit.n],
  );
  const scopes = scopesApart(commit, scopeNames(config));
  const last = scopes.map((scope) => runs.findLast(({ covers }) => covers?.[0] === scope));
  if (!last.every((run) => run && (run.status === 'passed' || run.status === 'error' || hasFailed(run))))
    return;
  const red = scopes.filter((_, index) => last[index]?.status !== 'passed');
  await targetCommits.update(locked.tx, commit, { redScopes: red.length > 0 ? red : commit.covers });
}

/** Frees a validation's slot and draws its verdict, unless it has ended. Only a pass or a failure gives one. */
export async function endValidation(pipe: Pipe, n: number, result: ValidationResult): Promise<void> {
  const { locked, config, state } = pipe;
  const { tx, queue } = locked;
  const run = await validations.get(tx, queue, n);
  if (run.endedAt !== null) return;
  const status = run.status === 'stopping' ? 'cancelled' : result.status;
  await validations.update(tx, run, { ...result, status, leaseUntil: null, endedAt: locked.now });

  const commit = await targetCommits.get(tx, queue, run.commitN);
  const hadVerdict = commit.verdict !== null;
  if (hasFailed(run) && run.rerun < config.verify.retries)
    await planValidation(pipe, { ...run, rerun: run.rerun + 1 });
  else if (run.purpose === 'scope' && commit.redScopes === null) await recordScopes(pipe, commit);
  else if (!hadVerdict && (status === 'passed' || hasFailed(run))) await recordVerdict(pipe, commit, run);
  await advance(pipe);

  // After the blame, so that the news names the culprit where there was nothing to search.
  if (hadVerdict || commit.verdict !== 'red' || run.purpose !== 'head' || commit.n < state.floor) return;
  await tell(pipe, 'red', commit.n);
  if (config.verify.onRed === 'pause') await pauseIfFirstRed(pipe, commit);
}
