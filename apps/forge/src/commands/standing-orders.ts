import { UserError } from '@landq/contracts';
import { attemptEach } from '@landq/faults';
import { type Pull, refusalToMerge, sameName, type Terms } from '@landq/forges';
import { submit } from '@landq/intake';
import { type ForgeContext, termsOf } from '@landq/queue';
import {
  type AutoLandRow,
  deleteAutoLand,
  findAutoLand,
  findChangesBySha,
  findLinkedRequests,
  findRequest,
  listAutoLands,
  type PinnedChange,
  type RequestRow,
  storeAutoLand,
} from '@landq/storage';
import type { Logger } from 'pino';
import { answerOrder } from '../report/answers';
import { withPullNumbers } from '../report/names';
import { unsettledRequestsOf } from './in-flight';

// A standing order submits each new head of a pull request. `/land auto` gives one, and `autoLand` gives one to all.

/** These endings are a verdict on the head itself, so only a new command tries it again. */
const VERDICTS = ['build-failed', 'build-timeout', 'conflict', 'landed', 'already-landed'];

declare module '@landq/worker' {
  interface QueueMemory {
    isAutoLandRefused?: boolean;
  }
}

const versionOf = ({ sha, base }: Pick<Pull, 'sha' | 'base'>): string => `${sha} ${base}`;

const byDefault = (queue: string, pull: number): AutoLandRow => ({
  queue,
  pull,
  isOn: true,
  askedBy: null,
  priority: null,
  request: null,
  sha: null,
  handled: null,
});

/** What an order keeps of the request that holds its pull request. */
function following(pull: number, { n, changes }: RequestRow): Partial<AutoLandRow> {
  const { sha = '', pull: pinned } = changes.find((change) => change.pull?.number === pull) ?? {};
  return { request: n, sha, handled: versionOf({ sha, base: pinned?.base ?? '' }) };
}

export const giveOrder = (
  { db, queue }: ForgeContext,
  pull: number,
  askedBy: string,
  request: RequestRow,
): Promise<void> =>
  storeAutoLand(db, {
    ...byDefault(queue, pull),
    askedBy,
    priority: request.priority,
    ...following(pull, request),
  });

/** Returns whether there was an order to end. */
export async function endOrder({ db, queue, config }: ForgeContext, pull: number): Promise<boolean> {
  const order =
    (await findAutoLand(db, { queue, pull })) ?? (config.forge.autoLand ? byDefault(queue, pull) : undefined);
  if (order?.isOn) await storeAutoLand(db, { ...order, isOn: false });
  return order?.isOn ?? false;
}

/** Returns why the order does not cover the present head. Only a writer can push to the repository's own branches. */
async function lackOfAuthority(terms: Terms, order: AutoLandRow, pull: Pull): Promise<string | undefined> {
  const { forge } = terms;
  const actor = order.askedBy ?? pull.author;
  if (!(await forge.mayWrite(actor))) return `${actor} may not write to this repository`;
  const refusal = await refusalToMerge(terms, actor);
  if (refusal || !pull.fork || pull.sha === order.sha) return refusal;
  const pushers = await forge.pushersOf(pull, order.sha ?? undefined);
  if (!pushers) return 'the fork was pushed to, and the forge does not show by whom';
  for (const pusher of pushers)
    if (!pusher || !(await forge.mayWrite(pusher)))
      return `${pusher || 'someone'} pushed to the fork, and may not write to this repository`;
  return undefined;
}

/** Returns what has changed about the order, or nothing if it must be looked at again. */
async function carryOut(
  queueContext: ForgeContext,
  terms: Terms,
  order: AutoLandRow,
  pull: Pull,
): Promise<Partial<AutoLandRow> | undefined> {
  const { db, queue } = queueContext;
  const [{ number, sha }, handled] = [pull, versionOf(pull)];
  const last = order.request === null ? undefined : await findRequest(db, queue, order.request);
  const unsettled = await unsettledRequestsOf(queueContext, number);
  // landq itself may have moved the branch, for its landing.
  if (unsettled.some(({ status }) => status === 'landing')) return undefined;
  const hasLanded = [last, ...unsettled].some((request) => request?.ending?.status === 'landed');
  if (hasLanded || last?.ending?.status === 'cancelled') return { isOn: false };

  const earlier = await findLinkedRequests(db, queue, await findChangesBySha(db, queue, [sha]));
  const open = earlier.find(({ ending }) => !ending);
  if (open?.n === order.request) return undefined;
  if (!open && earlier.some(({ ending }) => VERDICTS.includes(ending?.reason.kind ?? ''))) return { handled };

  // Nobody asked for an order that `autoLand` gave, so nobody is told when it does not apply.
  const tell = async (outcome: 'ended' | 'refused', why: string): Promise<void> =>
    order.askedBy === null ? undefined : answerOrder(queueContext, pull, order.askedBy, outcome, why);
  const lack = await lackOfAuthority(terms, order, pull);
  if (lack) return tell('ended', `${lack}.`).then(() => ({ isOn: order.askedBy === null, handled }));

  function check(change: PinnedChange): void {
    if (change.sha !== sha) throw new UserError('wrong-state', `#${number} has moved on to ${change.sha}.`);
  }
  try {
    const submission = { changes: [`#${number}`], priority: order.priority ?? undefined };
    const onForge = { pull: number, byLabel: false };
    const request =
      open ??
      (await submit(queueContext, submission, order.askedBy ?? pull.author, { check, onForge })).request;
    return { ...following(number, request), sha, handled };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (error.code === 'wrong-state' || error.code === 'queue-full') return undefined;
    await tell('refused', await withPullNumbers(queueContext, error.message));
    return { handled };
  }
}

/** The pull requests that `autoLand` applies to. It is refused while no approval is required. */
async function pullsByDefault(queueContext: ForgeContext, terms: Terms, log: Logger): Promise<Pull[]> {
  const { memory } = queueContext;
  const isRefused = terms.approvals === 0;
  if (isRefused && !memory.isAutoLandRefused)
    log.warn('forge.autoLand is refused, since no approval is required');
  memory.isAutoLandRefused = isRefused;
  return isRefused ? [] : (await terms.forge.openPulls(terms.target)).filter(({ draft }) => !draft);
}

/** Submits each head that a standing order covers, and forgets the orders of closed pull requests. */
export async function followOrders(queueContext: ForgeContext, log: Logger): Promise<void> {
  const { db, queue, config } = queueContext;
  const orders = new Map((await listAutoLands(db, queue)).map((order) => [order.pull, order]));
  if (orders.size === 0 && !config.forge.autoLand) return;
  const terms = await termsOf(queueContext);
  const covered = config.forge.autoLand ? await pullsByDefault(queueContext, terms, log) : [];
  const pulls = new Map<number, Pull | undefined>(covered.map((pull) => [pull.number, pull]));
  const others = await terms.forge.pulls([...orders.keys()].filter((number) => !pulls.has(number)));

  await attemptEach(
    [...new Set([...pulls.keys(), ...orders.keys()])].sort((a, b) => a - b),
    async (number) => {
      const order = orders.get(number) ?? byDefault(queue, number);
      const pull = pulls.get(number) ?? others.get(number);
      if (pull?.state !== 'open') return deleteAutoLand(db, order);
      if (!order.isOn || order.handled === versionOf(pull) || (order.askedBy === null && !pulls.has(number)))
        return;
      // landq submits the pull requests of its agents and its reverts itself.
      const isOwn = order.askedBy === null && sameName(pull.author, await terms.forge.login());
      const changes = isOwn ? { isOn: false } : await carryOut(queueContext, terms, order, pull);
      if (changes) await storeAutoLand(db, { ...order, ...changes });
    },
  );
}
