import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { agents } from '@landq/agents';
import { deleteInSteps } from '@landq/database';
import { type Context, queueTimer, type Service } from '@landq/worker';
import { clonesOf } from './workspace';

/** Events serve only the sockets that are open, and those read them within seconds. */
const KEEP_EVENTS_MS = 10 * 60_000;

/** A clone goes once its agent has moved to another, or has no transcript left. */
async function forgetClones(context: Context, queue: string): Promise<void> {
  const folder = clonesOf(context, queue);
  const names = await readdir(folder).catch(() => []);
  if (names.length === 0) return;
  const inUse = await agents.pick(
    context.db,
    ['n', 'cloneId'],
    `WHERE queue = ? AND (turn_opened_at IS NOT NULL OR EXISTS (
       SELECT 1 FROM agent_rows WHERE agent_rows.queue = agents.queue AND agent = agents.n))`,
    [queue],
  );
  const kept = new Set(inUse.map(({ n, cloneId }) => `${n}-${cloneId}`));
  for (const dir of names.filter((name) => !kept.has(name)).map((name) => join(folder, name))) {
    const isOld = (await stat(dir)).mtimeMs < Date.now() - context.config.keep.logs;
    if (isOld) await rm(dir, { recursive: true, force: true });
  }
}

/** Agents and their queues stay for good, and so do questions that wait for an answer. */
export const forgetOldConversations: Service = (context) => {
  const { logs } = context.config.keep;
  const isPending = `EXISTS (SELECT 1 FROM agents WHERE agents.queue = agent_rows.queue AND agents.n = agent_rows.agent
    AND LOCATE(CONCAT('"pendingQuestionsMessageId":', JSON_QUOTE(agent_rows.id)), agents.markers) > 0)`;
  return queueTimer('forgetting old conversations', Math.min(60_000, logs / 2), async ({ db, queue }) => {
    const old = 'WHERE queue = ? AND created_at < ?';
    const now = Date.now();
    await deleteInSteps(db, `agent_events ${old}`, [queue, now - KEEP_EVENTS_MS]);
    await deleteInSteps(db, `agent_rows ${old} AND NOT ${isPending}`, [queue, now - logs]);
    await deleteInSteps(db, `agent_receipts ${old}`, [queue, now - logs]);
    await forgetClones(context, queue);
  })(context);
};
