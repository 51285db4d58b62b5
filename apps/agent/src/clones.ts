import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { agentId } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import { type AgentCloneRow, type AgentRow, deleteAgentClone, insertAgentClone } from '@landq/storage';
import type { Context } from '@landq/worker';
import { removeFolder } from '@landq/sandbox';
import { clonesOf, type AgentClone } from './agent-clone';

const YEARS_AHEAD = 10;

/** Notes the clone that an agent now works in. `agent` is its row from before the clone was opened. */
export async function recordClone(
  { db, log }: Context,
  agent: AgentRow,
  { dir, isNew }: AgentClone,
): Promise<void> {
  await insertAgentClone(db, { queue: agent.queue, agent: agent.n, folder: basename(dir) });
  if (isNew && agent.cloneId !== null)
    log.warn(
      { clone: dir, earlier: `${agent.n}-${agent.cloneId}` },
      "an agent's earlier clone is not on this disk, so it got a new one without its unsubmitted work",
    );
}

/** Removes those of a deleted agent's clones that are on this disk. */
export async function removeClones(context: Context, clones: AgentCloneRow[]): Promise<void> {
  for (const clone of clones) {
    const { queue, agent, folder } = clone;
    const dir = join(clonesOf(context, queue), folder);
    if (!existsSync(dir)) continue;
    await removeFolder(dir);
    context.log.info({ of: agentId(queue, agent), clone: dir }, "a deleted agent's clone was removed");
    await deleteAgentClone(context.db, clone);
  }
}

/**
 * Sets the access time of all that a folder holds to years ahead. Cleaners such as systemd-tmpfiles delete what has not
 * been used for 30 days from /var/tmp, and this keeps them off even while landq is stopped.
 */
export async function keepFromAgeing({ log }: Context, folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  const year = new Date().getFullYear() + YEARS_AHEAD;
  // Node cannot set an access time without also setting the modification time, which build tools rely on.
  const touch = ['touch', '-a', '-c', '-h', '-t', `${year}01010000`];
  await promisify(execFile)('find', [
    folder,
    '!',
    '-newerat',
    `${year - 1}-01-01`,
    '-exec',
    ...touch,
    '{}',
    '+',
  ]).catch((error: unknown) =>
    log.warn({ folder, fault: messageOf(error) }, "some of an agent's files may be aged out"),
  );
}
