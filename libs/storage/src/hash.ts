import { createHash } from 'node:crypto';

/** A fixed-length key for a value that is too long to index. */
export const hashOf = (value: unknown): string =>
  createHash('sha1').update(JSON.stringify(value)).digest('hex');
