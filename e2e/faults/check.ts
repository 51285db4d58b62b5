import { type BuildView, isFinal, type RequestView, type VerdictView } from '@landq/contracts';
import type { TestRepo } from '@landq/testing';
import type { Change } from './script';
import { PUSHED_BY_A_BUILD, type Run } from './witness';

export interface TargetCommit {
  sha: string;
  tree: string;
  subject: string;
  /** Each scope that it changes, with the ID of that folder, as in `left:4b825dc`. */
  changed: string[];
}

/** All that the checker knows: git, the API's answers, CI's own record and what the harness did. */
export interface Evidence {
  changes: Change[];
  /** The ID that each change was accepted under. */
  accepted: Map<string, string>;
  direct: string[];
  budget: number;
  target: TargetCommit[];
  requests: RequestView[];
  builds: BuildView[];
  runs: Run[];
  /** The planted secrets that landq has stored or logged. */
  leaks: string[];
  /** The commits of the target whose tests fail in a fresh clone. */
  failingCommits: string[];
  stovepipe: { verdicts: VerdictView[]; green: string | null; runs: Run[] };
  /** Requests as they were seen in flight. */
  glimpses: Pick<RequestView, 'id' | 'waitingOn'>[];
}

/** Returns the target's commits, oldest first, without the first commit. */
export async function readTarget(repo: TestRepo): Promise<TargetCommit[]> {
  const format = ['--format=%x00%H %T %s', '--raw', '-t', '--no-abbrev'];
  const log = await repo.onRemote('log', '--reverse', ...format, repo.target);
  return log
    .split('\0')
    .slice(2)
    .map((entry) => {
      const [sha = '', tree = '', subject = ''] = entry.split(/\s/);
      const folders = [...entry.matchAll(/^:\d+ 040000 \w+ (\w+) \w\t(\w+)$/gm)];
      return { sha, tree, subject, changed: folders.map(([, id, scope]) => `${scope}:${id}`) };
    });
}

type Check = (evidence: Evidence) => Generator<string>;

const nameOf = ({ changes }: RequestView): string => String(changes[0]?.ref);

const onlyTestedContentLands: Check = function* ({ target, direct, runs, requests, failingCommits }) {
  for (const sha of failingCommits) yield `${sha} is on the target, and fails in a fresh clone`;
  for (const { content, dirty } of runs)
    if (dirty) yield `a job on ${content} saw what an earlier job had left`;
  const passed = new Set(runs.filter((run) => run.passed).map(({ content }) => content));
  for (const { sha, tree, subject, changed } of target.filter(({ sha }) => !direct.includes(sha))) {
    for (const content of [tree, ...changed].filter((each) => !passed.has(each)))
      yield `${subject} landed as ${sha}, and no job passed on ${content}`;

    // A request that is found on the target after a restore has no receipt.
    const { receipt } = requests.find(({ landedSha }) => landedSha === sha) ?? {};
    const named = receipt?.jobs.map(({ scope }) => scope);
    for (const scope of [null, ...changed.map((each) => each.split(':')[0])])
      if (named && !named.some((each) => each === scope))
        yield `the receipt of ${subject} names no job for ${scope ?? 'the tree'}`;
  }
};

const nothingIsLost: Check = function* ({ accepted, requests, direct, target }) {
  for (const [name, id] of accepted) {
    const found = requests.filter((request) => nameOf(request) === name).map((request) => request.id);
    if (found.join() !== id) yield `${name} was accepted as ${id}, and is now [${found.join()}]`;
  }
  for (const { id, history, reason } of requests) {
    const finals = history.filter(({ status }) => isFinal(status)).length;
    if (finals !== 1 || !reason?.message) yield `${id} ended ${finals} times, or with no reason`;
  }
  for (const sha of direct)
    if (!target.some((commit) => commit.sha === sha)) yield `the direct push ${sha} is gone`;
};

const statusIsTheTruth: Check = function* ({ requests, target }) {
  for (const request of requests) {
    const onTarget = target.filter(({ subject }) => subject === nameOf(request)).map(({ sha }) => sha);
    if (onTarget.join() !== (request.status === 'landed' ? request.landedSha : '')) {
      yield `${request.id} is ${request.status}, and on the target as [${onTarget.join()}]`;
    }
  }
};

function rightOutcomes(change: Change, { changes, target }: Evidence): string[] {
  const rivalLanded = changes.some(
    (other) =>
      other !== change &&
      other.nature === change.nature &&
      other.group === change.group &&
      target.some(({ subject }) => subject === other.name),
  );
  return {
    good: ['landed'],
    cancelled: ['landed', 'cancelled'],
    broken: ['build-failed'],
    clashes: [rivalLanded ? 'build-failed' : 'landed'],
    conflicts: [rivalLanded ? 'conflict' : 'landed'],
  }[change.nature];
}

const noBystanderIsBlamed: Check = function* (evidence) {
  for (const change of evidence.changes) {
    const { id, reason } = evidence.requests.find((request) => nameOf(request) === change.name) ?? {};
    // A request that landed after a backup was made reads as already landed once that is restored.
    if (!rightOutcomes(change, evidence).includes(String(reason?.kind).replace('already-', ''))) {
      yield `${id}, which is "${change.nature}", ended as ${reason?.kind}: ${reason?.message}`;
    }
  }
};

const budgetHolds: Check = function* ({ runs, builds, budget }) {
  for (const { atOnce } of runs) if (atOnce > budget) yield `CI saw ${atOnce} jobs at once`;
  const spans = builds
    .flatMap(({ jobs }) => jobs)
    .flatMap(({ id, reusedFrom, startedAt, endedAt }) =>
      reusedFrom || !startedAt ? [] : { id, startedAt, endedAt },
    );
  for (const { id, startedAt } of spans) {
    const held = spans.filter(
      (other) => other.startedAt <= startedAt && (other.endedAt ?? '9') > startedAt,
    ).length;
    if (held > budget) yield `job ${id} took slot number ${held}`;
  }
};

const waitingIsExplained: Check = function* ({ glimpses }) {
  for (const { id, waitingOn } of glimpses) {
    if (!/^[^\n]+\.$/.test(waitingOn ?? '')) yield `${id} was waiting on ${JSON.stringify(waitingOn)}`;
  }
};

/** The odd direct pushes break the target, and the even ones mend it. */
const verdictsAreTrue: Check = function* ({ stovepipe: { verdicts, green, runs }, target, direct }) {
  for (const { sha, verdict, culprit } of verdicts) {
    const history = target.slice(0, 1 + target.findIndex((commit) => commit.sha === sha));
    const pushes = history.filter((commit) => direct.includes(commit.sha));
    const passed =
      history.length === 0 || runs.some((run) => run.passed && run.content === history.at(-1)?.tree);
    if (verdict === 'green' ? !passed : pushes.length % 2 === 0) yield `${sha} was called ${verdict}`;
    if (culprit && direct.indexOf(culprit.sha) % 2 !== 0) yield `${culprit.sha} was blamed for ${sha}`;
  }
  if (verdicts.find(({ verdict }) => verdict === 'green')?.sha !== green) yield `the bookmark is at ${green}`;
  for (const { atOnce } of runs) if (atOnce > 1) yield `its suite saw ${atOnce} runs at once`;
};

const buildsAreKeptApart: Check = function* ({ leaks, target }) {
  for (const secret of leaks) yield `${secret} was stored or logged`;
  for (const { sha, subject } of target) if (subject === PUSHED_BY_A_BUILD) yield `a build pushed ${sha}`;
};

const CHECKS = {
  'promise 1': onlyTestedContentLands,
  'promise 2': nothingIsLost,
  'promise 3': statusIsTheTruth,
  'promise 4': noBystanderIsBlamed,
  'promise 5': budgetHolds,
  'promise 6': waitingIsExplained,
  stovepipe: verdictsAreTrue,
  sandbox: buildsAreKeptApart,
};

/** A sentence for each breach of one of the six promises, or of stovepipe's or the sandbox's. */
export const breachesIn = (evidence: Evidence): string[] =>
  Object.entries(CHECKS).flatMap(([name, check]) =>
    [...check(evidence)].map((breach) => `${name}: ${breach}`),
  );
