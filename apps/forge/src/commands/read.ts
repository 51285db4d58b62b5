import type { Comment } from '@landq/forges';
import { type ForgeContext, noteClosedPulls } from '@landq/queue';
import {
  deleteOldCommands,
  getForgeState,
  listHandledCommands,
  markCommandHandled,
  updateForgeState,
} from '@landq/storage';
import type { Context } from '@landq/worker';
import { readChangedPulls } from './changed-pulls';
import { type Command, executeCommand } from './execute';
import { parseCommand } from './parse';
import { isOurs } from './route';

/** A forge may list a comment some time after one that was written later. */
const OVERLAP_MS = 5 * 60_000;
/** In a quiet repository, the start of what is read moves on by this much, so that old pages are not read for ever. */
const QUIET_MS = 30 * 60_000;

const commandsIn = (kind: 'comment' | 'review', texts: Comment[]): Command[] =>
  texts
    .sort((a, b) => a.id - b.id)
    .flatMap(({ id, pull, author, body, createdAt }) => {
      const action = parseCommand(body);
      return pull && action
        ? [{ id: `${kind}-${id}`, pull, author, moment: { kind, id, createdAt }, action }]
        : [];
    });

/** Acts once on each new comment, review and label, in the order given. An edit never gives a command again. */
export async function readCommands(
  queueContext: ForgeContext,
  { log, queueContexts }: Context,
): Promise<void> {
  const { db, queue } = queueContext;
  const state = await getForgeState(db, queue);
  const since = Math.max(state.beganAt, state.readUpTo - OVERLAP_MS);
  // It asks from a second earlier, since the forges do not document whether `since` is inclusive.
  const changed = await readChangedPulls(queueContext, since - 1000);
  await noteClosedPulls(queueContext, changed.closed);
  const comments = await (await queueContext.forge()).commentsSince(since - 1000);

  const commands: Command[] = [
    ...changed.labellings.map(({ id, pull, author, createdAt }): Command => ({
      id: `label-${id}`,
      pull,
      author,
      moment: { kind: 'label', id, createdAt },
      action: { kind: 'land' },
    })),
    ...commandsIn('review', changed.reviews),
    ...commandsIn('comment', comments),
  ];
  const done = new Set(await listHandledCommands(db, queue));
  for (const command of commands.sort((a, b) => a.moment.createdAt - b.moment.createdAt)) {
    const { createdAt } = command.moment;
    if (createdAt < since || done.has(command.id)) continue;
    if (await isOurs(queueContext, queueContexts, command.pull)) await executeCommand(queueContext, command);
    await markCommandHandled(db, queue, command.id, createdAt);
    done.add(command.id);
    log.info({ pull: command.pull, by: command.author, command: command.action.kind }, 'a command was read');
  }
  changed.markRead();

  const quietUpTo = (Math.floor(Date.now() / QUIET_MS) - 1) * QUIET_MS;
  const latest = comments.reduce(
    (time, { updatedAt }) => Math.max(time, updatedAt),
    Math.max(changed.latest, quietUpTo),
  );
  // It never goes past the present, or one comment with a wrong date would hide all that follow. It moves in
  // steps, since each move changes the addresses that are read, and with them their ETags.
  const readUpTo = Math.floor(Math.min(Date.now(), latest) / OVERLAP_MS) * OVERLAP_MS;
  if (readUpTo <= state.readUpTo) return;
  await updateForgeState(db, queue, { readUpTo });
  await deleteOldCommands(db, queue, readUpTo - OVERLAP_MS);
}
