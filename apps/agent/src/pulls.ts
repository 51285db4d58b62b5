import { agentId, shortSha, UserError } from '@landq/contracts';
import { type Pull, withoutClosingKeywords } from '@landq/forges';
import { commitsBetween } from '@landq/git';
import { openPullFor } from '@landq/intake';
import { cancel, type ForgeContext, targetBranch } from '@landq/queue';
import { type AgentRow, findOpenRequestsOnRefs, findRequests, listLatestRequestsOnRef } from '@landq/storage';
import { branchPrefix, pushBranch } from './branches';

const TITLE_LENGTH = 200;

const refOf = ({ branch }: Pull): string => `refs/heads/${branch}`;

export async function openPullsOf(queueContext: ForgeContext, agent: AgentRow): Promise<Pull[]> {
  const open = await (await queueContext.forge()).openPulls(await targetBranch(queueContext));
  return open.filter((pull) => !pull.fork && refOf(pull).startsWith(branchPrefix(agent)));
}

/** A person may have pushed to the branch, and the agent's clone does not have their commits. */
async function isAsAgentLeftIt({ db, queue }: ForgeContext, pull: Pull): Promise<boolean> {
  const requests = await findRequests(db, queue, await listLatestRequestsOnRef(db, queue, refOf(pull)));
  const own = requests.filter((request) => request.agentId !== null);
  return own.length === 0 || own.some(({ changes }) => changes.some(({ sha }) => sha === pull.sha));
}

/** A commit keeps its author's date through an amend or a rebase, so that shows which pull request it continues. */
async function continuedPull(
  { clone, remote }: ForgeContext,
  pulls: Pull[],
  tip: string,
  sha: string,
): Promise<Pull | undefined> {
  const datesOf = async (head: string): Promise<string[]> =>
    (await commitsBetween(clone, [tip], [head])).map(({ author }) => author.date);
  const dates = await datesOf(sha);
  for (const pull of pulls) {
    if ((await remote.fetch([{ sha: pull.sha, ref: refOf(pull) }])).size > 0) continue;
    if ((await datesOf(pull.sha)).some((date) => dates.includes(date))) return pull;
  }
  return undefined;
}

/** In a code span, a name mentions nobody and closes nothing. */
const asCode = (name: string): string => `\`${name.replaceAll('`', "'")}\``;

async function openNewPull(
  queueContext: ForgeContext,
  agent: AgentRow,
  tip: string,
  sha: string,
): Promise<number> {
  const ref = `${branchPrefix(agent)}${shortSha(sha)}`;
  await pushBranch(queueContext, ref, sha);
  const [first] = await commitsBetween(queueContext.clone, [tip], [sha]);
  const title = withoutClosingKeywords(first?.message.split('\n')[0] || agent.name).slice(0, TITLE_LENGTH);
  const asked = agent.askedBy ? `, at the request of ${asCode(agent.askedBy)}` : '';
  const body = `The agent ${asCode(agent.name)} (${asCode(agentId(agent.queue, agent.n))}) wrote this${asked}.\n\nIt lands once it is approved. If you request changes, your review goes to the agent, and its fix updates this pull request.`;
  return openPullFor(queueContext, ref.replace('refs/heads/', ''), title, body);
}

/** Makes `sha` the head of one of the agent's pull requests, or of a new one, and returns its number. */
export async function pushAsPull(
  queueContext: ForgeContext,
  agent: AgentRow,
  tip: string,
  sha: string,
  named?: number,
): Promise<number> {
  const { db, queue } = queueContext;
  const pulls = await openPullsOf(queueContext, agent);
  const pull =
    named === undefined
      ? await continuedPull(queueContext, pulls, tip, sha)
      : pulls.find(({ number }) => number === named);
  if (!pull && named !== undefined)
    throw new UserError(
      'not-found',
      `#${named} is not an open pull request of yours. Leave pullRequest out to open a new one.`,
    );
  if (!pull) return openNewPull(queueContext, agent, tip, sha);
  if (pull.sha === sha) return pull.number;
  if (!(await isAsAgentLeftIt(queueContext, pull)))
    throw new UserError(
      'wrong-state',
      `Somebody else has pushed to #${pull.number}, and landq will not overwrite that. Ask a person what to do.`,
    );

  // The push would make the earlier request stale, which would count as a rejection.
  for (const n of await findOpenRequestsOnRefs(db, queue, [refOf(pull)]))
    await cancel(queueContext, n, agentId(queue, agent.n), 'a new commit replaces it');
  await pushBranch(queueContext, refOf(pull), sha, pull.sha);
  return pull.number;
}
