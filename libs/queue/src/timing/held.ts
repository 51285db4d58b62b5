import type { Sql } from '@landq/database';
import { sharedScope } from '@landq/planner';
import {
  findBatch,
  findRequests,
  type HoldRow,
  listActionsOn,
  listHoldsAfter,
  type RequestRow,
} from '@landq/storage';
import { holdsPriority } from '../holds/freezes';
import type { Stretch } from './split';

/** A priority that a request had, and for how long. */
interface Spell {
  priority: number;
  from: number;
  to: number;
}

async function spellsOf(db: Sql, request: RequestRow): Promise<Spell[]> {
  const spells: Spell[] = [];
  let from = request.createdAt;
  for (const { formerPriority, createdAt } of await listActionsOn(db, request, 'bump')) {
    spells.push({ priority: formerPriority ?? request.priority, from, to: createdAt });
    from = createdAt;
  }
  return [...spells, { priority: request.priority, from, to: request.endedAt ?? Infinity }];
}

/** A request cannot land before those that it was written on top of, so a freeze that holds them holds it too. */
async function spellsOfStack(db: Sql, request: RequestRow): Promise<Spell[]> {
  const stack = new Map([[request.n, request]]);
  const spells: Spell[] = [];
  for (const member of stack.values()) {
    spells.push(...(await spellsOf(db, member)));
    const { requires = [] } = (await findBatch(db, member.queue, member.n)) ?? {};
    const unread = requires.filter((n) => !stack.has(n));
    for (const lower of await findRequests(db, member.queue, unread)) stack.set(lower.n, lower);
  }
  return spells;
}

/** The times up to `end` in which each hold held a request, going by the priority that the request had then. */
export async function heldStretches(
  db: Sql,
  request: RequestRow,
  end: number,
): Promise<(Stretch & Pick<HoldRow, 'kind'>)[]> {
  const holds = (await listHoldsAfter(db, request.queue, request.createdAt)).filter(
    ({ scopes }) => !scopes || sharedScope(scopes, request.scopes ?? []),
  );
  const spells = holds.some(({ allowPriority }) => allowPriority !== null)
    ? await spellsOfStack(db, request)
    : [{ priority: request.priority, from: request.createdAt, to: end }];
  return holds.flatMap((hold) =>
    spells
      .filter(({ priority }) => holdsPriority(hold, priority))
      .map(({ from, to }) => ({
        part: 'heldSec' as const,
        kind: hold.kind,
        from: Math.max(from, hold.startsAt ?? hold.createdAt),
        to: Math.min(to, hold.liftedAt ?? hold.endsAt ?? end),
      })),
  );
}
