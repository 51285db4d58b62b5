import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import {
  deleteOldAgentEvents,
  deleteOldAgentReceipts,
  deleteOldTranscriptRows,
  listClonesInUse,
} from '@landq/storage';
import { cleanUpInterval, type Context, queueTimer, type Service } from '@landq/worker';
import { clonesOf } from './workspace';

/** Events serve only the sockets that are open, and those read them within seconds. */
const KEEP_EVENTS_MS = 10 * 60_000;

/** A clone goes once its agent has moved to another, or has no transcript left. */
async function forgetClones(context: Context, queue: string): Promise<void> {
  const folder = clonesOf(context, queue);
  const names = await readdir(folder).catch(() => []);
  if (names.length === 0) return;
  const inUse = await listClonesInUse(context.db, queue);
  const kept = new Set(inUse.map(({ n, cloneId }) => `${n}-${cloneId}`));
  for (const dir of names.filter((name) => !kept.has(name)).map((name) => join(folder, name))) {
    const isOld = (await stat(dir)).mtimeMs < Date.now() - context.config.keep.logs;
    if (isOld) await rm(dir, { recursive: true, force: true });
  }
}

/** Agents and their queues stay for good, and so do questions that wait for an answer. */
export const forgetOldConversations: Service = (context) => {
  const { logs } = context.config.keep;

  return queueTimer('forgetting old conversations', cleanUpInterval(logs), async ({ db, queue }) => {
    const now = Date.now();
    await deleteOldAgentEvents(db, queue, now - KEEP_EVENTS_MS);
    await deleteOldTranscriptRows(db, queue, now - logs);
    await deleteOldAgentReceipts(db, queue, now - logs);
    await forgetClones(context, queue);
  })(context);
};
