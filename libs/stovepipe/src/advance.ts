import type { QueueConfig } from '@landq/config';
import { commitId, revertDue, shortSha } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { publishWebhooks } from '@landq/queue';
import { choose, type Stretch, suspects } from './choose';
import { type Pipe, planValidation } from './pipe';
import { type CommitRow, targetCommits, validations } from './tables';
import { culpritOf } from './views';

export const scopeNames = ({ scopes }: QueueConfig): string[] =>
  typeof scopes === 'object' && 'paths' in scopes ? Object.keys(scopes.paths ?? {}) : [];

async function nameCulprit({ locked, config }: Pipe, commit: CommitRow): Promise<void> {
  const { tx, queue } = locked;
  await targetCommits.update(tx, commit, { culprit: commit.n });
  const culprit = await culpritOf(tx, commit);
  const source = culprit.request ?? `a direct push by ${culprit.author}`;
  const note = `${shortSha(commit.sha)} is the first bad commit, from ${source}.`;
  locked.events.push({ type: 'verdict', sha: commit.sha, verdict: 'red', note });
  await publishWebhooks(locked, config, commitId(queue, commit.n), 'culprit', async () => culprit);
  if (config.verify.onRed === 'revert') await publish(tx, revertDue, { queue, commit: commit.n });
}

/** The oldest red commit is the culprit once a green one lies right beneath it. The red ones above it point there. */
async function settleBlame(pipe: Pipe, stretch: Stretch, commits: CommitRow[]): Promise<void> {
  const [first] = commits;
  if (!first || suspects(stretch)?.length !== 0) return;
  if (first.culprit === null) await nameCulprit(pipe, first);
  for (const commit of commits) {
    if (commit.verdict === 'red' && commit.culprit === null)
      await targetCommits.update(pipe.locked.tx, commit, { culprit: first.n });
  }
}

/** Does what the stored verdicts call for: names a culprit, and fills the free slots. */
export async function advance(pipe: Pipe): Promise<void> {
  const { locked, state, config } = pipe;
  const { tx, queue } = locked;
  const from = Math.max(state.floor + 1, state.since);
  const commits = await targetCommits.select(tx, 'WHERE queue = ? AND n >= ? ORDER BY n', [queue, from]);
  const runs = await validations.select(tx, 'WHERE queue = ? AND commit_n >= ? ORDER BY n', [queue, from]);
  const stretch = { commits, runs, onGreen: state.floor > 0, allScopes: scopeNames(config) };
  await settleBlame(pipe, stretch, commits);

  const inUse = await validations.pick(tx, ['n'], 'WHERE queue = ? AND ended_at IS NULL', [queue]);
  const baseSha = state.floor > 0 ? (await targetCommits.get(tx, queue, state.floor)).sha : null;
  for (const { commit, purpose, scope } of choose(stretch, config.verify.buildBudget - inUse.length)) {
    const headSha = String(commits.find(({ n }) => n === commit)?.sha);
    await planValidation(pipe, {
      commitN: commit,
      purpose,
      headSha,
      baseSha,
      covers: scope ? [scope] : null,
      rerun: 0,
    });
  }
}
