import type { QueueConfig } from '@landq/config';
import { commitId, revertDue, shortSha } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { publishWebhooks } from '@landq/queue';
import { queueBuilds, retryDelayMs } from '@landq/runs';
import { type CommitRow, type DecidedCommit, getCommit, listCommitsFrom, updateCommit } from '@landq/storage';
import { type Choice, choose } from './choose';
import { type Confirmation, confirmationOf } from './confirm';
import type { LockedStovepipe } from './locked';
import { fillSlots, listValidations, type ValidationRow } from './validations';
import { culpritOf } from './views';

/** The scopes that the config lists by name. Other kinds of scopes have no fixed list. */
export const scopeNames = ({ scopes }: QueueConfig): string[] =>
  typeof scopes === 'object' && 'paths' in scopes ? Object.keys(scopes.paths ?? {}) : [];

async function nameCulprit({ locked, config }: LockedStovepipe, commit: DecidedCommit): Promise<void> {
  const { tx, queue } = locked;
  await updateCommit(tx, commit, { culprit: commit.n });
  const culprit = await culpritOf(tx, commit);
  const source = culprit.request ?? `a direct push by ${culprit.author}`;
  const note = `${shortSha(commit.sha)} is the first bad commit, from ${source}.`;
  locked.events.push({ type: 'verdict', sha: commit.sha, verdict: 'red', note });
  await publishWebhooks(locked, config, commitId(queue, commit.n), 'culprit', async () => culprit);
  if (config.verify.onRed === 'revert') await publish(tx, revertDue, { queue, commit: commit.n });
}

/** Names the culprit, for itself and for the red commits after it. */
async function assignBlame(
  stovepipe: LockedStovepipe,
  culprit: DecidedCommit,
  later: CommitRow[],
): Promise<void> {
  if (culprit.culprit === null) await nameCulprit(stovepipe, culprit);
  for (const commit of later) {
    if (commit.verdict === 'red' && commit.culprit === null) {
      await updateCommit(stovepipe.locked.tx, commit, { culprit: culprit.n });
    }
  }
}

/**
 * The oldest red commit is the culprit once its parent is green and its failure is confirmed. Until then, the
 * validation that this needs next is returned.
 */
async function blameOrConfirm(
  stovepipe: LockedStovepipe,
  [first, ...later]: CommitRow[],
  runs: ValidationRow[],
): Promise<Choice[]> {
  if (first?.verdict !== 'red') return [];
  const next: Confirmation = first.culprit === null ? confirmationOf(first, runs) : { step: 'confirmed' };
  const again = { purpose: 'search' as const, covers: first.covers };
  switch (next.step) {
    case 'validate-parent':
      return [{ ...again, commit: first.n - 1, withoutBase: true, failures: next.failures }];
    case 'validate-suspect':
      return [{ ...again, commit: first.n }];
    case 'confirmed':
      await assignBlame(stovepipe, first, later);
      return [];
    case 'wait':
      return [];
  }
}

/** Acts on the stored verdicts: names a culprit if one is known, and fills the free slots. */
export async function advance(stovepipe: LockedStovepipe): Promise<void> {
  const { locked, state, config } = stovepipe;
  const { tx, queue } = locked;
  const onGreen = state.floor > 0;
  const from = Math.max(state.floor + 1, state.since);
  const commits = await listCommitsFrom(tx, queue, from);
  const runs = await listValidations(tx, queue, onGreen ? state.floor : from);
  const confirming = onGreen ? await blameOrConfirm(stovepipe, commits, runs) : [];

  const unverified = { commits, runs, onGreen, allScopes: scopeNames(config) };
  const freeSlots = await fillSlots(stovepipe);
  const greenSha = onGreen ? (await getCommit(tx, queue, state.floor)).sha : null;
  const ended = runs.filter(({ endedAt }) => endedAt !== null);
  const lostInARow = ended.length - 1 - ended.findLastIndex(({ status }) => status !== 'lost');
  for (const choice of choose(unverified, freeSlots, confirming)) {
    const { sha: headSha } = await getCommit(tx, queue, choice.commit);
    const { commit: commitN, purpose, covers = null, withoutBase, failures = 0 } = choice;
    const baseSha = withoutBase ? null : greenSha;
    await queueBuilds(
      locked,
      [{ kind: 'validation', commitN, purpose, targetSha: headSha, headSha, baseSha, covers }],
      retryDelayMs(Math.max(lostInARow, failures)),
    );
  }
}
