import { type Check, checksNamed, type Forge, hasPattern, tally, type WorkflowRun } from '@landq/forges';
import { merge } from '@landq/git';
import { runsOnSameTree } from '../history';
import type { JobOwner, JobResult, ReadyJob } from '../job';
import { logWriterFor } from '../logs';

// A forge reports a pull request's checks on its head, whatever they tested. GitHub Actions tests a merge of that head
// with the base as it then was. A push's workflow, Gitea's Actions and most other CI test the head itself.

/** Any other event, such as `pull_request_target`, checks out something else by default. */
const EVENTS = ['push', 'pull_request'];

/** Gitea puts the event in a check's name. */
const nameOnPull = (name: string): string => name.replace(/ \(push\)$/, ' (pull_request)');

/** GitHub's API does not name the merge that a job tested, but `actions/checkout` logs its subject. */
async function baseMergedIn(forge: Forge, { job }: Check, head: string): Promise<string | undefined> {
  const log = job === undefined ? '' : await forge.jobLog(job).catch(() => '');
  const subjects = new Set(
    [...log.matchAll(/^HEAD is now at \w+ (.*?)\r?$/gm)].map(([, subject = '']) => subject),
  );
  const [only = '', another] = subjects;
  return another === undefined
    ? new RegExp(`^Merge ${head} into ([0-9a-f]{40})$`).exec(only)?.[1]
    : undefined;
}

/** Returns a test of whether one of the pull request's checks ran on the job's tree. */
async function treeTestFor(
  { queueContext }: JobOwner,
  job: ReadyJob,
  { number, sha }: { number: number; sha: string },
  runs: WorkflowRun[],
): Promise<(check: Check) => Promise<boolean>> {
  const { clone, remote } = queueContext;
  const forge = await queueContext.forge();
  const tree = await clone.treeOf(job.headSha);
  // A head that holds the tip is its own merge with the tip and with all before it, so every kind of CI agrees.
  const isUpToDate =
    (await clone.treeOf(sha)) === tree &&
    (await clone.isAncestor(job.targetSha, sha)) &&
    (await forge.pastOf(number)).bases.length === 0;

  return async (check) => {
    const event = runs.find(({ suite }) => suite === check.suite)?.event;
    if (check.job !== undefined && !EVENTS.includes(event ?? '')) return false;
    const base = event === 'pull_request' ? await baseMergedIn(forge, check, sha) : undefined;
    if (base === undefined) return isUpToDate;
    if ((await remote.fetch([{ sha: base }])).size > 0) return false;
    const merged = await merge(clone, base, sha);
    return 'tree' in merged && merged.tree === tree;
  };
}

/** With `reusePullChecks`, returns a pass if the pull request's own checks have passed on the very tree of this job. */
export async function passOnPull(
  names: string[],
  owner: JobOwner,
  job: ReadyJob,
): Promise<JobResult | undefined> {
  const { db, config } = owner.queueContext;
  const pull = config.build.reusePullChecks && !job.confirmsFailure ? await job.solePull?.() : undefined;
  // Content that has both passed and failed proves nothing.
  if (!pull || (await runsOnSameTree(db, job)).some(({ status }) => status === 'failed')) return undefined;

  const forge = await owner.queueContext.forge();
  const runs = await forge.workflowRuns({ sha: pull.sha });
  if (!runs || (hasPattern(names) && runs.some(({ isActive }) => isActive))) return undefined;
  const rename = config.forge?.type === 'gitea' ? nameOnPull : String;
  const skippable = (config.forge?.allowSkipped ?? []).map(rename);
  const { passed, ...others } = tally(
    await forge.checks(pull.sha),
    checksNamed(names.map(rename)),
    skippable,
  );
  if (Object.values(others).some(({ length }) => length > 0)) return undefined;

  const ranOnTree = await treeTestFor(owner, job, pull, runs);
  const vouching = new Map<string, Check>();
  for (const check of passed) {
    const isRecent = Date.now() - (check.endedAt ?? 0) < config.maxResultAge;
    if (isRecent && check.state === 'passed' && (await ranOnTree(check))) vouching.set(check.name, check);
  }
  const [first] = vouching.values();
  if (!first || passed.some(({ name, state }) => state === 'passed' && !vouching.has(name))) return undefined;

  const log = logWriterFor(db, job);
  for (const { name, url = '' } of vouching.values())
    log.write(Buffer.from(`${name} passed on #${pull.number}: ${url}\n`));
  await log.flush();
  const detail = `the same tree passed its checks on #${pull.number}`;
  const endedAt = Math.min(...[...vouching.values()].map((check) => check.endedAt ?? 0));
  return { status: 'passed', detail, endedAt, url: first.url ?? null, settings: job.ci.settings };
}
