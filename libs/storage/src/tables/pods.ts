import { flag, json, type Sql, type TableOf } from '@landq/database';
import type { Assignment, Claim, PostedOutcome } from '@landq/executor';
import { z } from 'zod';
import { type Key, query } from '../query';
import { defineTable } from '../table';

/** The Kubernetes Job of job `n`, from when it is asked for until the job ends. */
const Columns = z.object({
  queue: z.string(),
  n: z.number(),
  tokenHash: z.string(),
  namespace: z.string(),
  name: z.string(),
  assignment: json(z.custom<Assignment>()),
  /** How long the pod may go unheard. */
  patienceMs: z.number(),
  /** The time of its last heartbeat, or else of when it was asked for. */
  heardAt: z.number(),
  claim: json(z.custom<Claim>()).nullable(),
  /** It has been sent the change's code, so nothing that it stores from now on may serve another job. */
  hasCandidate: flag,
  outcome: json(z.custom<PostedOutcome>()).nullable(),
});
export type PodRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    pods: TableOf<typeof Columns>;
  }
}

const table = defineTable('pods', Columns);

export const insertPod = (db: Sql, pod: PodRow): Promise<void> => table.insert(db, [pod]);

export const findPod = (db: Sql, { queue, n }: Key): Promise<PodRow | undefined> =>
  table.find(db, { queue, n });

export const findPodByToken = (db: Sql, tokenHash: string): Promise<PodRow | undefined> =>
  table.find(db, { tokenHash });

export const updatePod = (db: Sql, { tokenHash }: PodRow, changes: Partial<PodRow>): Promise<void> =>
  table.update(db, { tokenHash }, changes);

/** Stores a value unless there is one already. */
export async function setPodOnce(
  db: Sql,
  { tokenHash }: PodRow,
  column: 'claim' | 'outcome',
  value: Claim | PostedOutcome,
): Promise<void> {
  await query(db)
    .updateTable('pods')
    .set({ [column]: JSON.stringify(value) })
    .where('tokenHash', '=', tokenHash)
    .where(column, 'is', null)
    .execute();
}

export async function deletePods(db: Sql, queue: string, numbers: number[]): Promise<void> {
  await query(db).deleteFrom('pods').where('queue', '=', queue).where('n', 'in', numbers).execute();
}
