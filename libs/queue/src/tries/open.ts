import { replan } from '@landq/contracts';
import { publish } from '@landq/platform-publish';
import { hashOf, insertTry, type LockedQueue, type TryRow } from '@landq/storage';

export type NewTry = Pick<TryRow, 'changes' | 'actor'> &
  Partial<Pick<TryRow, 'request' | 'agentId' | 'pull' | 'command'>>;

/** Stores a try, which then waits for a spare slot. */
export async function openTry({ tx, queue, state, now }: LockedQueue, given: NewTry): Promise<TryRow> {
  const { changes, actor, request = null, agentId = null, pull = null, command = null } = given;
  const row: TryRow = {
    ...{ queue, n: ++state.lastTry, changes, actor, request, agentId, pull, command },
    shasHash: hashOf(changes.map(({ sha }) => sha)),
    build: null,
    result: null,
    answerDue: false,
    createdAt: now,
    endedAt: null,
  };
  await insertTry(tx, row);
  await publish(tx, replan, { queue, cause: ['try', row.n] });
  return row;
}
