import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import {
  deleteOldAgentEvents,
  deleteOldAgentReceipts,
  deleteOldTranscriptRows,
  listClonesInUse,
} from '@landq/storage';
import { cleanUpTimer, type Context } from '@landq/worker';
import { clonesOf, formerClonesOf } from './workspace';

/** Events are kept only briefly, since they are never replayed and open sockets read them within seconds. */
const KEEP_EVENTS_MS = 10 * 60_000;

/** Deletes an old clone if its agent now uses another one, or has neither a transcript nor an open turn. */
async function deleteUnusedClones(context: Context, queue: string, folder: string): Promise<void> {
  const names = await readdir(folder).catch(() => []);
  if (names.length === 0) return;
  const inUse = await listClonesInUse(context.db, queue);
  const kept = new Set(inUse.map(({ n, cloneId }) => `${n}-${cloneId}`));
  for (const dir of names.filter((name) => !kept.has(name)).map((name) => join(folder, name))) {
    const isOld = (await stat(dir)).mtimeMs < Date.now() - context.config.keep.logs;
    if (isOld) await rm(dir, { recursive: true, force: true });
  }
}

/**
 * Deletes old events, transcript rows, receipts and clones. Agents, their queues and unanswered questions are
 * kept.
 */
export const deleteOldConversations = cleanUpTimer(
  'forgetting old conversations',
  async ({ db, queue }, context) => {
    const { logs } = context.config.keep;
    const now = Date.now();
    await deleteOldAgentEvents(db, queue, now - KEEP_EVENTS_MS);
    await deleteOldTranscriptRows(db, queue, now - logs);
    await deleteOldAgentReceipts(db, queue, now - logs);
    for (const folder of [clonesOf(context, queue), formerClonesOf(context, queue)])
      await deleteUnusedClones(context, queue, folder);
  },
);
