import type { QueueConfig } from '@landq/config';
import { PauseKind } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { type HoldRow, listOpenHolds, ObservedKind } from '@landq/storage';
import { type Freeze, hasBegun, instanceOf } from './freezes';

export type Pause = HoldRow & { kind: PauseKind };

/** What holds a queue at one moment. Each list is oldest first. */
export interface Holds {
  pauses: Pause[];
  /** The freezes in force. */
  freezes: Freeze[];
  comingFreezes: Freeze[];
  /** What the last plan found. */
  observed: HoldRow[];
}

const isPause = (hold: HoldRow): hold is Pause => hold.kind in PauseKind.enum;

export const listPauses = async (db: Sql, queue: string): Promise<Pause[]> =>
  (await listOpenHolds(db, queue, Date.now())).filter(isPause);

export async function loadHolds(db: Sql, queue: string, config: QueueConfig, now: number): Promise<Holds> {
  const open = await listOpenHolds(db, queue, now);
  const freezes = [
    ...open.filter(({ kind }) => kind === 'freeze'),
    ...(config.freezes ?? []).map((weekly) => instanceOf(weekly, now)),
  ];
  return {
    pauses: open.filter(isPause),
    freezes: freezes.filter((freeze) => hasBegun(freeze, now)),
    comingFreezes: freezes.filter((freeze) => !hasBegun(freeze, now)),
    observed: open.filter(({ kind }) => kind in ObservedKind.enum),
  };
}

/** When a freeze next begins or ends. It is infinite if none will. */
export const nextFreezeChange = ({ freezes, comingFreezes }: Holds): number =>
  Math.min(
    ...freezes.map(({ endsAt }) => endsAt ?? Infinity),
    ...comingFreezes.map(({ startsAt }) => startsAt ?? Infinity),
  );
