import type { ForgeRepository } from '@landq/queue';
import { forgeCommands, forgeStates } from '@landq/storage';
import type { Context } from '@landq/worker';
import { type Command, obey } from './obey';
import { orderIn } from './parse';
import { isOurs } from './route';

/** A forge may list a comment some time after one that was written later. */
const OVERLAP_MS = 5 * 60_000;

/** Acts once on each new comment and label, in the order given. An edit never gives a command again. */
export async function takeCommands(
  repository: ForgeRepository,
  { log, repositories }: Context,
): Promise<void> {
  const { db, queue, config } = repository;
  const forge = await repository.forge();
  const state = await forgeStates.get(db, queue);
  const since = Math.max(state.beganAt, state.readUpTo - OVERLAP_MS);
  // A second early, since the forges do not say whether `since` includes its own moment.
  const labellings = await forge.labellingsSince(config.forge.label, since - 1000);
  const comments = await forge.commentsSince(since - 1000);

  const commands: Command[] = [
    ...labellings.map((labelling) => ({
      ...labelling,
      id: `label-${labelling.id}`,
      order: { kind: 'land' as const },
      byLabel: true,
    })),
    ...comments
      .sort((a, b) => a.id - b.id)
      .flatMap(({ id, pull, author, body, createdAt }) => {
        const order = orderIn(body);
        return pull && order ? [{ id: `comment-${id}`, pull, author, createdAt, order, byLabel: false }] : [];
      }),
  ];
  const done = new Set((await forgeCommands.select(db, 'WHERE queue = ?', [queue])).map(({ id }) => id));
  for (const command of commands.sort((a, b) => a.createdAt - b.createdAt)) {
    if (command.createdAt < since || done.has(command.id)) continue;
    if (await isOurs(repository, repositories, command.pull)) await obey(repository, command);
    await forgeCommands.insert(db, { queue, id: command.id, givenAt: command.createdAt });
    done.add(command.id);
    log.info({ pull: command.pull, by: command.author, command: command.order.kind }, 'a command was read');
  }

  const times = [
    ...comments.map(({ updatedAt }) => updatedAt),
    ...labellings.map(({ createdAt }) => createdAt),
  ];
  // Never past the present, or one comment with a wrong date would hide all that follow.
  const readUpTo = Math.min(
    Date.now(),
    times.reduce((a, b) => Math.max(a, b), 0),
  );
  if (readUpTo <= state.readUpTo) return;
  await forgeStates.update(db, state, { readUpTo });
  await db.run('DELETE FROM forge_commands WHERE queue = ? AND given_at < ?', [queue, readUpTo - OVERLAP_MS]);
}
