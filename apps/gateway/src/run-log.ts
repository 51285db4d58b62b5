import type { LogView } from '@landq/contracts';
import type { Sql } from '@landq/database';
import { readLog } from '@landq/runs';
import type { RunKind, RunValues } from '@landq/storage';
import { z } from 'zod';

export const LogQuery = z.object({
  offset: z.coerce.number().int().default(0).describe('A byte; negative counts from the end'),
});

/** `run` must be read before the log. A log is complete before its run ends, so `finished` is then never early. */
export async function readRunLog(db: Sql, kind: RunKind, run: RunValues, offset: number): Promise<LogView> {
  const { atEnd, ...part } = await readLog(db, { kind, queue: run.queue, n: run.n }, offset);
  return { ...part, finished: atEnd && run.endedAt !== null };
}
