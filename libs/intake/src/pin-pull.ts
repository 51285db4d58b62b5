import { setTimeout as delay } from 'node:timers/promises';
import type { ForgeConfig } from '@landq/config';
import { UserError } from '@landq/contracts';
import { type Pull, readDependencies } from '@landq/forges';
import { type ForgeContext, targetBranch } from '@landq/queue';
import { someRunner } from '@landq/runs';
import {
  findChangesBySha,
  findLinkedRequests,
  findRequests,
  listLatestRequestsOnRef,
  type PinnedChange,
} from '@landq/storage';

const CATCH_UP_MS = 15_000;
const RETRY_MS = 300;

/** A try lands nothing, and landq's own revert has no pull request, so the target's rules apply to neither. */
export type Purpose = 'land' | 'try' | 'revert';

/** The number of the pull request that a change names, if it names one. */
export function pullNamed({ url, repo }: ForgeConfig, name: string): number | undefined {
  const short = /^#(\d{1,9})$|^refs\/pull\/(\d{1,9})\/(?:head|merge)$/.exec(name);
  if (short) return Number(short[1] ?? short[2]);
  if (!/^https?:\/\//i.test(name)) return undefined;

  // The URL may have been copied from any of the pull request's tabs.
  const [, home = '', number] =
    /^https?:\/\/(?:www\.)?(.+?)\/pulls?\/(\d{1,9})(?:[/?#].*)?$/i.exec(name) ?? [];
  const own = `${url.replace(/^https?:\/\/(www\.)?/, '')}/${repo}`;
  if (home.toLowerCase() === own.toLowerCase()) return Number(number);
  throw new UserError('unknown-change', `${JSON.stringify(name)} is not a pull request of ${url}/${repo}.`);
}

function refuseUnfit({ config }: ForgeContext, number: number, pull: Pull | undefined): asserts pull {
  if (!pull) throw new UserError('unknown-change', `${config.forge.repo} has no pull request #${number}.`);
  if (pull.state !== 'open') throw new UserError('wrong-state', `#${number} is ${pull.state} already.`);
  if (pull.fork && someRunner(config.build, 'usesExecutor') && !config.forge.allowForks) {
    throw new UserError(
      'invalid',
      `#${number} comes from a fork, and build.command would run its code on landq's own machines. Set forge.allowForks to allow that.`,
    );
  }
}

/** After a push, a forge's API and its git refs catch up one after the other. This waits until they agree. */
async function readHead(
  queueContext: ForgeContext,
  number: number,
): Promise<{ pull: Pull; fullRef: string; baseSha?: string }> {
  const forge = await queueContext.forge();
  for (const giveUpAt = Date.now() + CATCH_UP_MS; ; await delay(RETRY_MS)) {
    const pull = await forge.pull(number);
    refuseUnfit(queueContext, number, pull);
    const fullRef = pull.fork ? `refs/pull/${number}/head` : `refs/heads/${pull.branch}`;
    const baseRef = `refs/heads/${pull.base}`;
    const refs = await queueContext.remote.refs([fullRef, baseRef]);
    if (refs.get(fullRef) === pull.sha) return { pull, fullRef, baseSha: refs.get(baseRef) };
    if (Date.now() > giveUpAt) {
      const seen = refs.get(fullRef) ?? 'nothing';
      throw new UserError(
        'wrong-state',
        `The forge has #${number} at ${pull.sha}, but the remote has ${seen} at ${fullRef}.`,
      );
    }
  }
}

/** Finds this commit of a branch among the changes that have landed or are in flight. */
async function findSubmitted(
  { db, queue }: ForgeContext,
  earlier: PinnedChange[],
  branch: string,
  sha = '',
): Promise<PinnedChange | undefined> {
  const pins = await findChangesBySha(db, queue, [sha]);
  const holders = await findLinkedRequests(db, queue, pins);
  const standing = holders.filter(({ ending }) => !ending || ending.status === 'landed');
  return [...earlier, ...standing.flatMap(({ changes }) => changes)].find(
    (change) => change.sha === sha && change.fullRef === `refs/heads/${branch}`,
  );
}

/** The change with which this branch last landed. */
async function lastLandedOn({ db, queue }: ForgeContext, branch: string): Promise<PinnedChange | undefined> {
  const fullRef = `refs/heads/${branch}`;
  const requests = await findRequests(db, queue, await listLatestRequestsOnRef(db, queue, fullRef));
  const [last] = requests.filter(({ ending }) => ending?.status === 'landed').sort((a, b) => b.n - a.n);
  return last?.changes.find((change) => change.fullRef === fullRef);
}

/** The landed change that a pull request was stacked on before its base became the target. */
async function formerLower(queueContext: ForgeContext, pull: number): Promise<PinnedChange | undefined> {
  const { bases } = await (await queueContext.forge()).pastOf(pull);
  for (const base of bases.toReversed()) {
    const landed = await lastLandedOn(queueContext, base);
    if (landed) return landed;
  }
  return undefined;
}

/** A pull request that leads to another branch than the queue's target. */
export class ForAnotherBranch extends UserError {
  constructor(
    pull: number,
    readonly branch: string,
    readonly target: string,
  ) {
    super(
      'invalid',
      `#${pull} is for ${branch}, and this queue lands on ${target}. If ${branch} has no queue, change the base.`,
    );
  }
}

/** The branch that a stack leads to: one of `targets`, or else the first base that has no open pull request. */
export function rootOf(base: string, open: Pull[], targets: string[]): string {
  const bases = new Map(open.filter(({ fork }) => !fork).map((pull) => [pull.branch, pull.base]));
  let root = base;
  for (let next = bases.get(root); next && !targets.includes(root); next = bases.get(root)) {
    // Each branch is visited once, in case the pull requests form a cycle.
    bases.delete(root);
    root = next;
  }
  return root;
}

async function refusalOfBase(
  queueContext: ForgeContext,
  { number, base }: Pull,
  target: string,
): Promise<UserError> {
  const open = await (await queueContext.forge()).openPulls();
  const root = rootOf(base, open, [target]);
  if (root !== target) return new ForAnotherBranch(number, root, target);
  const lower = open.find(({ fork, branch }) => !fork && branch === base);
  return new UserError(
    'invalid',
    `#${number} is based on ${base}, and the queue ${queueContext.queue} lands on ${target}. Submit #${lower?.number} first, or change the base.`,
  );
}

/** `earlier` are the changes beneath it in the same request. */
export async function pinPull(
  queueContext: ForgeContext,
  ref: string,
  number: number,
  earlier: PinnedChange[],
  purpose: Purpose,
): Promise<PinnedChange> {
  const { pull, fullRef, baseSha } = await readHead(queueContext, number);
  const { url, title, author, branch, fork, base, sha } = pull;
  const { config } = queueContext;
  const forge = await queueContext.forge();
  const target = await targetBranch(queueContext);
  const stacked = base !== target;
  const lower = stacked
    ? await findSubmitted(queueContext, earlier, base, baseSha)
    : await formerLower(queueContext, number);

  if (purpose === 'try' && stacked && !lower) {
    const refusal = await refusalOfBase(queueContext, pull, target);
    if (refusal instanceof ForAnotherBranch) throw refusal;
  }
  if (purpose === 'land') {
    // Landing it without its base would bring along commits that its reviewers never saw.
    if (stacked && !lower) throw await refusalOfBase(queueContext, pull, target);
    const { flaw } = await readDependencies(
      { forge, config: config.forge, others: queueContext.repositories() },
      pull,
      [],
    );
    if (flaw) throw new UserError('invalid', flaw);
  }

  const formerBaseShas = lower?.pull && (await forge.pastOf(lower.pull.number)).heads;
  const description = config.forge.squashMessage === 'description' ? pull.description : undefined;
  return {
    ref,
    fullRef,
    sha,
    pull: {
      number,
      url,
      title,
      author,
      branch,
      fork,
      base,
      baseSha: lower?.sha,
      formerBaseShas,
      description,
    },
  };
}
