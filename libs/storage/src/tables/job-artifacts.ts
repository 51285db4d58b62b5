import { deleteInSteps, type Sql, type TableOf } from '@landq/database';
import { z } from 'zod';
import { type Key, query, readAll } from '../query';
import { defineTable } from '../table';

const CHUNK_BYTES = 256 * 1024;

/** A file that job `n` left. `file` numbers the files of one job. */
const Columns = z.object({
  queue: z.string(),
  n: z.number(),
  file: z.number(),
  path: z.string(),
  size: z.number(),
});
export type ArtifactRow = z.output<typeof Columns>;

declare module '../query' {
  interface Tables {
    jobArtifacts: TableOf<typeof Columns>;
    artifactChunks: Key & { file: number; start: number; bytes: Buffer };
  }
}

const table = defineTable('jobArtifacts', Columns);

/** The row is written last, so a file is listed only once it is whole. A call that was cut short can be repeated. */
export async function storeArtifact(
  db: Sql,
  { queue, n }: Key,
  file: number,
  { path, content }: { path: string; content: Buffer },
): Promise<void> {
  for (let start = 0; start < content.length; start += CHUNK_BYTES) {
    const bytes = content.subarray(start, start + CHUNK_BYTES);
    await query(db).replaceInto('artifactChunks').values({ queue, n, file, start, bytes }).execute();
  }
  await table.insert(db, [{ queue, n, file, path, size: content.length }]);
}

export const listArtifacts = (db: Sql, { queue, n }: Key): Promise<ArtifactRow[]> =>
  readAll(Columns, table.select(db, { queue, n }).orderBy('file'));

/** Reads one chunk at a time, so a slow download holds little memory and no connection. */
export async function* readArtifact(db: Sql, { queue, n, file, size }: ArtifactRow): AsyncGenerator<Buffer> {
  for (let start = 0; start < size;) {
    const { bytes } = await query(db)
      .selectFrom('artifactChunks')
      .select('bytes')
      .where((eb) => eb.and({ queue, n, file, start }))
      .executeTakeFirstOrThrow();
    yield bytes;
    start += bytes.length;
  }
}

export async function deleteArtifacts(db: Sql, queue: string, numbers: number[]): Promise<void> {
  for (const name of ['jobArtifacts', 'artifactChunks'] as const)
    await deleteInSteps(query(db).deleteFrom(name).where('queue', '=', queue).where('n', 'in', numbers));
}
