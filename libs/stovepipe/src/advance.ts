import type { QueueConfig } from '@landq/config';
import { commitId, revertDue, shortSha } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { publishWebhooks } from '@landq/queue';
import { retryDelayMs } from '@landq/runs';
import {
  type CommitRow,
  countSlotsInUse,
  getCommit,
  listCommitsFrom,
  listValidationsFrom,
  updateCommit,
} from '@landq/storage';
import { choose, suspects, type Unverified } from './choose';
import type { LockedStovepipe } from './locked';
import { queueValidation } from './validations';
import { culpritOf } from './views';

/** The scopes that the config lists by name. Other kinds of scopes have no fixed list. */
export const scopeNames = ({ scopes }: QueueConfig): string[] =>
  typeof scopes === 'object' && 'paths' in scopes ? Object.keys(scopes.paths ?? {}) : [];

async function nameCulprit({ locked, config }: LockedStovepipe, commit: CommitRow): Promise<void> {
  const { tx, queue } = locked;
  await updateCommit(tx, commit, { culprit: commit.n });
  const culprit = await culpritOf(tx, commit);
  const source = culprit.request ?? `a direct push by ${culprit.author}`;
  const note = `${shortSha(commit.sha)} is the first bad commit, from ${source}.`;
  locked.events.push({ type: 'verdict', sha: commit.sha, verdict: 'red', note });
  await publishWebhooks(locked, config, commitId(queue, commit.n), 'culprit', async () => culprit);
  if (config.verify.onRed === 'revert') await publish(tx, revertDue, { queue, commit: commit.n });
}

/** The oldest red commit is the culprit once its parent is green. The red commits after it name the same culprit. */
async function assignBlame(
  stovepipe: LockedStovepipe,
  unverified: Unverified,
  commits: CommitRow[],
): Promise<void> {
  const [first, ...later] = commits;
  if (!first || suspects(unverified)?.length !== 0) return;
  if (first.culprit === null) await nameCulprit(stovepipe, first);
  for (const commit of later) {
    if (commit.verdict === 'red' && commit.culprit === null) {
      await updateCommit(stovepipe.locked.tx, commit, { culprit: first.n });
    }
  }
}

/** Acts on the stored verdicts: names a culprit if one is known, and fills the free slots. */
export async function advance(stovepipe: LockedStovepipe): Promise<void> {
  const { locked, state, config } = stovepipe;
  const { tx, queue } = locked;
  const from = Math.max(state.floor + 1, state.since);
  const commits = await listCommitsFrom(tx, queue, from);
  const runs = await listValidationsFrom(tx, queue, from);
  const unverified = { commits, runs, onGreen: state.floor > 0, allScopes: scopeNames(config) };
  await assignBlame(stovepipe, unverified, commits);

  const freeSlots = config.verify.buildBudget - (await countSlotsInUse(tx, 'validation', queue));
  const baseSha = state.floor > 0 ? (await getCommit(tx, queue, state.floor)).sha : null;
  const ended = runs.filter(({ endedAt }) => endedAt !== null);
  const lostInARow = ended.length - 1 - ended.findLastIndex(({ status }) => status !== 'lost');
  for (const { commit: commitN, purpose, scope } of choose(unverified, freeSlots)) {
    const { sha: headSha } = await getCommit(tx, queue, commitN);
    await queueValidation(
      stovepipe,
      {
        commitN,
        purpose,
        headSha,
        baseSha,
        covers: scope ? [scope] : null,
        rerun: 0,
      },
      retryDelayMs(lostInARow),
    );
  }
}
