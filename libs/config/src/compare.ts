import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { QueueConfig } from './schema';
import { isMapping } from './values';

/** The paths of the keys that differ. Values are left out, since a URL may hold a password. */
export function changedKeys(before: unknown, after: unknown, path: string[] = []): string[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (!isMapping(before) || !isMapping(after)) return [path.join('.')];
  return Object.keys({ ...before, ...after }).flatMap((key) =>
    changedKeys(before[key], after[key], [...path, key]),
  );
}

const withSortedKeys = (_: string, value: unknown): unknown =>
  isMapping(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** A hash of a part of the config. The order of keys plays no part, in the file or in the schema. */
export const fingerprintOf = (settings: unknown): string =>
  createHash('sha1').update(JSON.stringify(settings, withSortedKeys)).digest('hex');

/** What decides the scopes of a diff. Without `ignore` it is `scopes` alone, which keeps the stored hashes valid. */
export const scopeSettingsOf = ({ scopes, ignore }: QueueConfig): unknown =>
  ignore ? { scopes, ignore } : scopes;

/** Hashes what a whole build's result depends on besides its tree. */
export const settingsOf = (config: QueueConfig): string =>
  fingerprintOf([config.build, scopeSettingsOf(config)]);
