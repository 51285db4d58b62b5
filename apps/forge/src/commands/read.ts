import type { ForgeRepository } from '@landq/queue';
import {
  deleteOldCommands,
  getForgeState,
  listHandledCommands,
  markCommandHandled,
  updateForgeState,
} from '@landq/storage';
import type { Context } from '@landq/worker';
import { type Command, executeCommand } from './execute';
import { parseCommand } from './parse';
import { isOurs } from './route';

/** A forge may list a comment some time after one that was written later. */
const OVERLAP_MS = 5 * 60_000;

/** Acts once on each new comment and label, in the order given. An edit never gives a command again. */
export async function readCommands(
  repository: ForgeRepository,
  { log, repositories }: Context,
): Promise<void> {
  const { db, queue, config } = repository;
  const forge = await repository.forge();
  const state = await getForgeState(db, queue);
  const since = Math.max(state.beganAt, state.readUpTo - OVERLAP_MS);
  // It asks from a second earlier, since the forges do not document whether `since` is inclusive.
  const labellings = await forge.labellingsSince(config.forge.label, since - 1000);
  const comments = await forge.commentsSince(since - 1000);

  const commands: Command[] = [
    ...labellings.map((labelling) => ({
      ...labelling,
      id: `label-${labelling.id}`,
      action: { kind: 'land' as const },
      byLabel: true,
    })),
    ...comments
      .sort((a, b) => a.id - b.id)
      .flatMap(({ id, pull, author, body, createdAt }) => {
        const action = parseCommand(body);
        return pull && action
          ? [{ id: `comment-${id}`, pull, author, createdAt, action, byLabel: false }]
          : [];
      }),
  ];
  const done = new Set(await listHandledCommands(db, queue));
  for (const command of commands.sort((a, b) => a.createdAt - b.createdAt)) {
    if (command.createdAt < since || done.has(command.id)) continue;
    if (await isOurs(repository, repositories, command.pull)) await executeCommand(repository, command);
    await markCommandHandled(db, queue, command.id, command.createdAt);
    done.add(command.id);
    log.info({ pull: command.pull, by: command.author, command: command.action.kind }, 'a command was read');
  }

  const times = [
    ...comments.map(({ updatedAt }) => updatedAt),
    ...labellings.map(({ createdAt }) => createdAt),
  ];
  // It never goes past the present, or one comment with a wrong date would hide all that follow.
  const readUpTo = Math.min(
    Date.now(),
    times.reduce((a, b) => Math.max(a, b), 0),
  );
  if (readUpTo <= state.readUpTo) return;
  await updateForgeState(db, queue, { readUpTo });
  await deleteOldCommands(db, queue, readUpTo - OVERLAP_MS);
}
