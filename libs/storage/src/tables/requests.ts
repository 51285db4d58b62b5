import {
  Destination,
  Ending,
  FinalStatus,
  HistoryEntry,
  IN_FLIGHT_STATUSES,
  isFinal,
  PullView,
  RequestStatus,
  Strategy,
  Waited,
} from '@landq/contracts';
import { flag, forceIndex, json, mustExist, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { hashOf } from '../hash';
import { type Key, type PageRange, query, readAll, readOne, readPageByStatus } from '../query';
import { defineTable } from '../table';

export const PinnedChange = z.object({
  /** The name as the submitter wrote it. */
  ref: z.string(),
  /** The remote's ref, which must still point at `sha` when the change lands. Null for a bare commit. */
  fullRef: z.string().nullable(),
  sha: z.string(),
  pull: PullView.extend({
    base: z.string(),
    /** The last commit of the pull request that it is or was stacked on. */
    baseSha: z.string().optional(),
    /** The heads that the lower pull request had before it was force-pushed. */
    formerBaseShas: z.array(z.string()).optional(),
    /** It is kept only if the squash's message is made from it. */
    description: z.string().optional(),
  }).optional(),
});
export type PinnedChange = z.output<typeof PinnedChange>;

/** Where a request's time went. It is stored when the request ends, since its builds are deleted later. */
const Timing = z.object({
  waited: Waited,
  /** The requests that it waited for, each with a scope that they shared. */
  heldUpBy: z.array(z.object({ request: z.number(), scope: z.string(), sec: z.number() })),
  /** The CI time of all the builds that had it as their head. */
  ciSec: z.number(),
  /** The length of the passes that it landed on and did not have to run again. */
  savedSec: z.number().optional(),
  /** The build that decided it: how long it took, and how much of that went on repeats after flakes. */
  decisiveBuild: z.object({ sec: z.number(), flakeSec: z.number() }).optional(),
  /** Under `jobs`: each job of its builds, by the planner's key. */
  jobs: z
    .array(
      z.object({
        key: z.string(),
        /** The length of the run that passed, or that rejected the request. It is absent if there was none. */
        sec: z.number().optional(),
        failed: z.boolean().optional(),
        /** The length of its runs that failed and then passed. */
        flakeSec: z.number().optional(),
        /** How much of the request's wait it set. */
        waitSec: z.number().optional(),
      }),
    )
    .optional(),
});
export type Timing = z.output<typeof Timing>;

const Columns = z.object({
  queue: z.string(),
  n: z.number(),
  status: RequestStatus,
  changes: json(z.array(PinnedChange)),
  strategy: Strategy,
  priority: z.number(),
  /** The hash of its idempotency key. */
  keyHash: z.string().nullable(),
  shasHash: z.string(),
  /** Where it is meant to land. */
  destination: json(Destination),
  /** The target's commit at the moment when the changes were pinned. */
  tipSeen: z.string(),
  metadata: json(z.record(z.string(), z.unknown())).nullable(),
  agentId: z.string().nullable(),
  history: json(z.array(HistoryEntry)),
  scopes: json(z.array(z.string())).nullable(),
  scopeNote: z.string().nullable(),
  /** What its pull requests still need before it may have a place in the line. */
  hold: z.string().nullable(),
  /** That is an approval or the like, and not a check that ends by itself. */
  holdNeedsPerson: flag,
  /** A request that it was written on top of, and that has no place in the line yet. */
  heldBy: z.number().nullable(),
  /** It is set one step before the status becomes final. */
  ending: json(Ending).nullable(),
  /** An ending that was decided during its push. It applies only if the push does not land. */
  deferredEnding: json(Ending).nullable(),
  /** The names and addresses of its commits' authors. */
  authors: json(z.array(z.string())).nullable(),
  timing: json(Timing).nullable(),
  /** The latest request that retries it, the latest that reverts it, and the one that it reverts. */
  retry: z.number().nullable(),
  revert: z.number().nullable(),
  revertOf: z.number().nullable(),
  /** For a revert: the target's commit that it undoes, which for a request is the last that it landed. */
  undoes: z.string().nullable(),
  /** It was rejected or ended in an error, and has been neither followed up nor given up. */
  awaitsOwner: flag,
  createdAt: z.number(),
  endedAt: z.number().nullable(),
});
type Values = z.output<typeof Columns>;

const InFlight = Columns.extend({ status: z.enum(IN_FLIGHT_STATUSES), endedAt: z.null() });
const Ended = Columns.extend({ status: FinalStatus, ending: json(Ending), endedAt: z.number() });
const Row = z.discriminatedUnion('status', [InFlight, Ended]);

export type RequestRow = z.output<typeof Row>;
export type EndedRequest = z.output<typeof Ended>;
export const hasEnded = (request: RequestRow): request is EndedRequest => isFinal(request.status);

declare module '../query' {
  interface Tables {
    requests: TableOf<typeof Columns>;
  }
}

const table = defineTable('requests', Columns);

const select = (db: Sql, queue: string, index?: string) =>
  query(db)
    .selectFrom(index ? forceIndex('requests', index) : 'requests')
    .where('queue', '=', queue);

export const insertRequests: (db: Sql, requests: RequestRow[]) => Promise<void> = table.insert;

/** A final status comes with its time, so that the row stays one of the states above. */
type StatusChange =
  | { status?: z.output<typeof InFlight>['status']; endedAt?: never }
  | Pick<EndedRequest, 'status' | 'endedAt'>;

export const updateRequest = (
  db: Sql,
  { queue, n }: Key,
  changes: Partial<Omit<Values, 'status' | 'endedAt'>> & StatusChange,
): Promise<void> => table.update(db, { queue, n }, changes);

export const findRequest = (db: Sql, queue: string, n: number): Promise<RequestRow | undefined> =>
  readOne(Row, select(db, queue).selectAll().where('n', '=', n));

export const getRequest = async (db: Sql, queue: string, n: number): Promise<RequestRow> =>
  mustExist(await findRequest(db, queue, n), 'requests', queue, n);

/** Returns those that exist, oldest first. */
export const findRequests = async (
  db: Sql,
  queue: string,
  numbers: readonly number[],
): Promise<RequestRow[]> =>
  numbers.length === 0
    ? []
    : readAll(Row, select(db, queue).selectAll().where('n', 'in', numbers).orderBy('n'));

/** The requests that these rows of another table name. */
export function findLinkedRequests(
  db: Sql,
  queue: string,
  links: { request: number }[],
): Promise<RequestRow[]> {
  const numbers = links.map(({ request }) => request);
  return findRequests(db, queue, numbers);
}

export const findRequestByKey = (db: Sql, queue: string, key: string): Promise<RequestRow | undefined> =>
  readOne(Row, select(db, queue).selectAll().where('keyHash', '=', hashOf(key)));

/** The latest request that undoes this commit of the target. */
export const findLatestRevert = (db: Sql, queue: string, sha: string): Promise<RequestRow | undefined> =>
  readOne(
    Row,
    select(db, queue, 'by_undoes').selectAll().where('undoes', '=', sha).orderBy('n', 'desc').limit(1),
  );

/** A request for the same commits that may still land. */
export const findOpenRequestByShas = (
  db: Sql,
  queue: string,
  shasHash: string,
): Promise<RequestRow | undefined> =>
  readOne(
    Row,
    select(db, queue, 'by_shas')
      .selectAll()
      .where('shasHash', '=', shasHash)
      .where('ending', 'is', null)
      .where('deferredEnding', 'is', null),
  );

/** The requests for the same commits, oldest first. */
export const listRequestsByShas = (db: Sql, queue: string, shasHash: string): Promise<RequestRow[]> =>
  readAll(Row, select(db, queue, 'by_shas').selectAll().where('shasHash', '=', shasHash).orderBy('n'));

/** With no `statuses`, it lists requests of any status. */
export const listRequests = (
  db: Sql,
  queue: string,
  statuses: RequestStatus[],
  range: PageRange,
): Promise<RequestRow[]> =>
  readPageByStatus(statuses, range, (status) => {
    const rows = status ? select(db, queue, 'by_status').where('status', '=', status) : select(db, queue);
    return readAll(
      Row,
      rows.selectAll().where('n', '<', range.before).orderBy('n', 'desc').limit(range.limit),
    );
  });

/** The oldest accepted requests that nothing keeps out of the line. */
export const listRequestsToAdmit = (db: Sql, queue: string, limit: number): Promise<RequestRow[]> =>
  readAll(
    Row,
    select(db, queue, 'by_status')
      .selectAll()
      .where('status', '=', 'accepted')
      .where('ending', 'is', null)
      .where('hold', 'is', null)
      .where('heldBy', 'is', null)
      .orderBy('n')
      .limit(limit),
  );

export const listRequestsHeldBy = (db: Sql, queue: string, heldBy: number): Promise<RequestRow[]> =>
  readAll(
    Row,
    select(db, queue, 'by_status')
      .selectAll()
      .where((eb) => eb.and({ status: 'accepted', heldBy })),
  );

export const listLandingRequests = (db: Sql, queue: string): Promise<RequestRow[]> =>
  readAll(Row, select(db, queue).selectAll().where('status', '=', 'landing').where('ending', 'is', null));

const Changes = Columns.pick({ n: true, changes: true, destination: true });
const selectChangesInFlight = (db: Sql, queue: string) =>
  select(db, queue, 'by_status').select(Changes.keyof().options).where('status', 'in', IN_FLIGHT_STATUSES);

/** The changes of each request that may still land. */
export const listOpenChanges = (db: Sql, queue: string): Promise<z.output<typeof Changes>[]> =>
  readAll(Changes, selectChangesInFlight(db, queue).where('ending', 'is', null));

/** The changes of each ended request that awaits its owner. */
export const listChangesAwaitingOwner = (db: Sql, queue: string): Promise<z.output<typeof Changes>[]> =>
  readAll(
    Changes,
    select(db, queue, 'awaiting_owner').select(Changes.keyof().options).where('awaitsOwner', '=', true),
  );

export async function stopAwaitingOwner(db: Sql, queue: string, numbers: number[]): Promise<void> {
  if (numbers.length === 0) return;
  await query(db)
    .updateTable('requests')
    .set({ awaitsOwner: false })
    .where('queue', '=', queue)
    .where('n', 'in', numbers)
    .execute();
}

/** The requests that had not ended by `time`. */
export const listRequestsOpenAfter = (db: Sql, queue: string, time: number): Promise<RequestRow[]> =>
  readAll(
    Row,
    table
      .select(db, { queue })
      .where((eb) => eb('endedAt', 'is', null).or('endedAt', '>=', time))
      .orderBy('n'),
  );

/** The changes of each of an agent's requests in flight. */
export const listAgentChanges = (
  db: Sql,
  queue: string,
  agentId: string,
): Promise<z.output<typeof Changes>[]> =>
  readAll(Changes, selectChangesInFlight(db, queue).where('agentId', '=', agentId));

/** The requests in flight that belong to any agent. */
export const listAgentRequests = (db: Sql, queue: string): Promise<Pick<RequestRow, 'n' | 'agentId'>[]> =>
  select(db, queue, 'by_status')
    .select(['n', 'agentId'])
    .where('status', 'in', IN_FLIGHT_STATUSES)
    .where('agentId', 'is not', null)
    .orderBy('n')
    .execute();

/** A place in the order in which requests ended. */
export type EndPosition = Pick<EndedRequest, 'endedAt' | 'n'>;

/** The requests that ended before `before`, latest first. */
export async function listLatestEnded(
  db: Sql,
  queue: string,
  before: EndPosition,
  limit: number,
  among: 'all' | 'awaiting their owner' = 'all',
): Promise<EndPosition[]> {
  const ended =
    among === 'all'
      ? select(db, queue, 'by_end')
      : select(db, queue, 'awaiting_owner').where('awaitsOwner', '=', true);
  const rows = ended
    .select(['endedAt', 'n'])
    .where('endedAt', '<=', before.endedAt)
    .where((eb) => eb('endedAt', '<', before.endedAt).or('n', '<', before.n))
    .orderBy('endedAt', 'desc')
    .orderBy('n', 'desc');
  return readAll(Ended.pick({ endedAt: true, n: true }), rows.limit(limit));
}

const Outcome = Ended.pick({
  n: true,
  createdAt: true,
  endedAt: true,
  ending: true,
  scopes: true,
  priority: true,
  timing: true,
});
export type RequestOutcome = z.output<typeof Outcome>;

/** The requests that ended in the period, in that order. */
export const listEndedBetween = (
  db: Sql,
  queue: string,
  from: number,
  to: number,
): Promise<RequestOutcome[]> =>
  readAll(
    Outcome,
    select(db, queue, 'by_end')
      .select(Outcome.keyof().options)
      .where('endedAt', '>=', from)
      .where('endedAt', '<', to)
      .orderBy('endedAt'),
  );

/** When the oldest request in flight was accepted. */
export async function oldestInFlightAt(db: Sql, queue: string): Promise<number | null> {
  const { at } = await select(db, queue, 'by_status')
    .select(({ fn }) => fn.min<number | null>('createdAt').as('at'))
    .where('status', 'in', IN_FLIGHT_STATUSES)
    .executeTakeFirstOrThrow();
  return at;
}

/** Ended requests are counted in the queue's row. */
export const countInFlightByStatus = (
  db: Sql,
  queue: string,
): Promise<{ status: RequestStatus; count: number }[]> =>
  select(db, queue, 'by_status')
    .where('status', 'in', IN_FLIGHT_STATUSES)
    .select(({ fn }) => ['status', fn.countAll<number>().as('count')])
    .groupBy('status')
    .execute();
