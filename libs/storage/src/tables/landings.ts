import { ForgivenTests, LandingFailure, PassedJob } from '@landq/contracts';
import { deleteInSteps, encoderOf, flag, json, mustExist, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { type Key, query, readAll, readOne } from '../query';

const Numbers = json(z.array(z.number()));
const Jobs = json(z.array(PassedJob));
const Strings = json(z.array(z.string()));

/** What a landing pushes. It is stored once the gate has passed, before the push begins. */
const Push = z.object({
  oldTip: z.string(),
  newTip: z.string(),
  /** Each batch's last commit. */
  commits: Strings,
  /** The scopes that the gate found affected. */
  scopes: Strings,
  /** The passed jobs that cover those scopes, and their builds. */
  builds: Numbers,
  jobs: Jobs,
});
export type LandingPush = z.output<typeof Push>;

const Success = z.object({ kind: z.literal('landed') });

const Columns = z.object({
  queue: z.string(),
  n: z.number(),
  state: z.enum(['dispatched', 'pushing', 'finished', 'recorded']),
  batches: Numbers,
  oldTip: z.string().nullable(),
  newTip: z.string().nullable(),
  commits: Strings.nullable(),
  scopes: Strings.nullable(),
  builds: Numbers.nullable(),
  jobs: Jobs.nullable(),
  /** How many times the push was sent. */
  pushes: z.number(),
  /** Since when the remote has refused every repeat of a push that it never answered. */
  refusedSince: z.number().nullable(),
  result: json(z.union([Success, LandingFailure])).nullable(),
  landed: flag,
  /** For the receipt: the tests that failed in its builds. Null if none did. */
  forgiven: json(ForgivenTests).nullable(),
  createdAt: z.number(),
});
type Values = z.output<typeof Columns>;

const is = <Value extends boolean>(value: Value) => flag.pipe(z.literal(value));
/** `merge-signal` takes a finished landing to `recorded`. */
const Over = z.enum(['finished', 'recorded']);

/** It can still be called off. */
const Dispatched = Columns.extend({ state: z.literal('dispatched'), result: z.null(), landed: is(false) });
/** From here on, only the remote decides whether it lands. */
const Pushing = Dispatched.extend({ state: z.literal('pushing'), ...Push.shape });
const Landed = Columns.extend({ state: Over, ...Push.shape, result: json(Success), landed: is(true) });
const Failed = Columns.extend({ state: Over, result: json(LandingFailure), landed: is(false) });
const Row = z.union([Dispatched, Pushing, Landed, Failed]);

export type LandingRow = z.output<typeof Row>;
export type DispatchedLanding = z.output<typeof Dispatched>;
export type PushingLanding = z.output<typeof Pushing>;
export type LandedLanding = z.output<typeof Landed>;
export type FailedLanding = z.output<typeof Failed>;

declare module '../query' {
  interface Tables {
    landings: TableOf<typeof Columns, 'pushes' | 'landed'>;
  }
}

const encode = encoderOf(Columns);
const select = (db: Sql, queue: string) =>
  query(db).selectFrom('landings').selectAll().where('queue', '=', queue);

async function update(db: Sql, { queue, n }: Key, changes: Partial<Values>): Promise<void> {
  await query(db)
    .updateTable('landings')
    .set(encode(changes))
    .where((eb) => eb.and({ queue, n }))
    .execute();
}

export async function insertLanding(
  db: Sql,
  landing: Key & Pick<Values, 'batches' | 'createdAt'>,
): Promise<void> {
  await query(db)
    .insertInto('landings')
    .values(encode({ ...landing, state: 'dispatched' }))
    .execute();
}

export async function markLandingPushing(
  db: Sql,
  landing: DispatchedLanding,
  push: LandingPush,
): Promise<PushingLanding> {
  const changes = { ...push, state: 'pushing', pushes: 1 } as const;
  await update(db, landing, changes);
  return { ...landing, ...changes };
}

export const updatePushAttempts = (
  db: Sql,
  landing: PushingLanding,
  changes: Partial<Pick<Values, 'pushes' | 'refusedSince'>>,
): Promise<void> => update(db, landing, changes);

export const markLandingLanded = (db: Sql, landing: PushingLanding): Promise<void> =>
  update(db, landing, { state: 'finished', result: { kind: 'landed' }, landed: true });

export const markLandingFailed = (
  db: Sql,
  landing: DispatchedLanding | PushingLanding,
  result: LandingFailure,
): Promise<void> => update(db, landing, { state: 'finished', result });

export const markLandingRecorded = (db: Sql, landing: LandedLanding | FailedLanding): Promise<void> =>
  update(db, landing, { state: 'recorded' });

export const storeForgivenTests = (db: Sql, landing: LandedLanding, forgiven: ForgivenTests): Promise<void> =>
  update(db, landing, { forgiven });

export const findLanding = (db: Sql, queue: string, n: number): Promise<LandingRow | undefined> =>
  readOne(Row, select(db, queue).where('n', '=', n));

export const getLanding = async (db: Sql, queue: string, n: number): Promise<LandingRow> =>
  mustExist(await findLanding(db, queue, n), 'landings', queue, n);

/** Returns those of the landings that reached the target. */
export const findLandedLandings = async (
  db: Sql,
  queue: string,
  numbers: number[],
): Promise<LandedLanding[]> =>
  numbers.length === 0
    ? []
    : readAll(Landed, select(db, queue).where('n', 'in', numbers).where('landed', '=', true));

const Pushed = Columns.extend(Push.shape);
export type PushedLanding = z.output<typeof Pushed>;

/** The last `limit` landings from number `from` on that got as far as a push, oldest first. */
export async function listPushedLandings(
  db: Sql,
  queue: string,
  from: number,
  limit: number,
): Promise<PushedLanding[]> {
  const newestFirst = select(db, queue)
    .where('n', '>=', from)
    .where('newTip', 'is not', null)
    .orderBy('n', 'desc');
  return (await readAll(Pushed, newestFirst.limit(limit))).reverse();
}

/** A landing that reached the target is its requests' receipt, so it is kept. */
export const deleteOldFailedLandings = (db: Sql, queue: string, before: number): Promise<void> =>
  deleteInSteps(
    query(db)
      .deleteFrom('landings')
      .where((eb) => eb.and({ queue, landed: false, state: 'recorded' }))
      .where('createdAt', '<', before),
  );
