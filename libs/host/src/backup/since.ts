import { requestId } from '@landq/contracts';
import { type Database, type DumpHeader, findGeneration, schemaOf, type Sql } from '@landq/database';
import { endRequest, pauseQueue } from '@landq/queue';
import {
  deleteAllSessions,
  deleteAllSignIns,
  deleteToken,
  findRequest,
  getQueue,
  type HoldRow,
  listOpenChanges,
  listOpenHolds,
  listQueueNames,
  listRequestsOpenAfter,
  listTokenRows,
  type LockedQueue,
  migrations,
  type RequestRow,
  withQueueLock,
} from '@landq/storage';

/** The clocks of the workers and of the machine that made the backup may differ. */
const CLOCK_MARGIN_MS = 3_600_000;

/** What the data that a restore replaces knows of the time since the backup. */
export interface Since {
  tokenHashes: string[];
  queues: Map<string, { lastEvent: number; requests: RequestRow[]; holds: HoldRow[] }>;
}

/** Whether the present data has grown from the backup's, with no restore in between. */
export const continuesBackup = async (sql: Sql, { generation }: DumpHeader): Promise<boolean> =>
  generation !== undefined &&
  generation === (await findGeneration(sql)) &&
  (await schemaOf(sql)).length === migrations.length;

export async function readSince(sql: Sql, { madeAt }: DumpHeader): Promise<Since> {
  const queues: Since['queues'] = new Map();
  for (const queue of await listQueueNames(sql)) {
    queues.set(queue, {
      lastEvent: (await getQueue(sql, queue)).lastEvent,
      requests: await listRequestsOpenAfter(sql, queue, Date.parse(madeAt) - CLOCK_MARGIN_MS),
      holds: (await listOpenHolds(sql, queue, Date.now())).filter(
        ({ kind }) => kind === 'pause' || kind === 'freeze',
      ),
    });
  }
  return { tokenHashes: (await listTokenRows(sql)).map(({ hash }) => hash), queues };
}

const describe = (queue: string, { n, changes }: Pick<RequestRow, 'n' | 'changes'>): string =>
  `${requestId(queue, n)} (${changes.map(({ ref }) => ref).join(', ')})`;

const hold = (locked: LockedQueue, reason: string): Promise<void> =>
  pauseQueue(locked, 'restore', { actor: 'landq restore', reason });

async function holdForReview(locked: LockedQueue): Promise<string[]> {
  const { tx, queue } = locked;
  await hold(locked, 'landq cannot know what was cancelled or paused after the backup was made');
  const open = await listOpenChanges(tx, queue);
  return [
    `${queue} is paused, since landq cannot know what happened in it after the backup. When you have looked, run: landq resume --queue ${queue}`,
    ...open.map((request) => `  Cancel ${describe(queue, request)} if it should no longer land.`),
  ];
}

async function catchUp(locked: LockedQueue, since: Since | undefined): Promise<string[]> {
  const { tx, queue, state, now } = locked;
  const later = since?.queues.get(queue);
  // The replaced data may itself be an older copy.
  if (!later || later.lastEvent < state.lastEvent) return holdForReview(locked);

  const notes: string[] = [];
  for (const request of later.requests) {
    const ending = request.ending ?? request.deferredEnding;
    const restored = await findRequest(tx, queue, request.n);
    if (!restored && !ending)
      notes.push(`${describe(queue, request)} came after the backup. Submit it again.`);
    if (!restored || restored.ending || ending?.status !== 'cancelled') continue;
    await endRequest(locked, request.n, ending, ['conclude', 'restore']);
    notes.push(`${describe(queue, request)} stays cancelled.`);
  }

  const restoredHolds = (await listOpenHolds(tx, queue, now)).map(({ id }) => id);
  const lost = later.holds.filter(({ id }) => !restoredHolds.includes(id));
  if (lost.length === 0) return notes;
  const what = lost
    .map(({ kind, owner, reason }) => `a ${kind} by ${owner}${reason ? ` (${reason})` : ''}`)
    .join(', ');
  await hold(locked, `the backup lacks ${what}`);
  return [
    ...notes,
    `${queue} is paused, since the backup lacks ${what}. Set what still applies again, and then run: landq resume --queue ${queue}`,
  ];
}

async function dropRevokedTokens(db: Sql, since: Since | undefined, keepTokens: boolean): Promise<string[]> {
  const dropped = (await listTokenRows(db)).filter(({ hash }) =>
    since ? !since.tokenHashes.includes(hash) : !keepTokens,
  );
  for (const { hash } of dropped) await deleteToken(db, hash);
  const names = dropped.map(({ name }) => name).join(', ');
  if (dropped.length === 0) return [];
  return [
    since
      ? `These tokens stay revoked: ${names}.`
      : `These tokens were left out, since landq cannot know whether they were revoked: ${names}. Make them again, or restore with --keep-tokens.`,
  ];
}

/** Keeps the restored data from undoing what people did after the backup, and returns what they should be told. */
export async function reconcile(
  db: Database,
  since: Since | undefined,
  keepTokens: boolean,
): Promise<string[]> {
  await deleteAllSessions(db);
  await deleteAllSignIns(db);
  const notes = await dropRevokedTokens(db, since, keepTokens);
  for (const queue of await listQueueNames(db))
    notes.push(...(await withQueueLock(db, queue, (locked) => catchUp(locked, since))));
  return notes;
}
