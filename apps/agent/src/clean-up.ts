import { every } from '@landq/platform-consume';
import { deleteOldAgentEvents, deleteOldAgentReceipts, listClonesOfDeletedAgents } from '@landq/storage';
import { cleanUpTimer, type Service } from '@landq/worker';
import { keepFromAgeing, removeClones } from './clones';
import { clonesOf } from './agent-clone';

/** Events are kept only briefly, since they are never replayed and open sockets read them within seconds. */
const KEEP_EVENTS_MS = 10 * 60_000;
const DAY_MS = 24 * 60 * 60_000;

/** Deletes old events and receipts, and the clones that deleted agents left on this disk. */
export const cleanUpAfterAgents = cleanUpTimer('cleaning up after agents', async ({ db, queue }, context) => {
  const now = Date.now();
  await deleteOldAgentEvents(db, queue, now - KEEP_EVENTS_MS);
  await deleteOldAgentReceipts(db, queue, now - context.config.keep.logs);
  await removeClones(context, await listClonesOfDeletedAgents(db, queue));
});

/** The end of a turn protects its clone. This covers what a crashed turn or a background process wrote, in any queue. */
export const keepClones: Service = (context) =>
  every(DAY_MS, "keeping agents' clones", context.log, () => keepFromAgeing(context, clonesOf(context, '')));
