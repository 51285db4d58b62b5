import { isEvery, type Scopes, sharedScope } from './scopes';
import type { Batch, Job } from './snapshot';

/** Whether a change to `scopes` alters the content of `scope`. Only a change to `*` alters the unnamed scopes. */
export const touches = (scopes: Scopes, scope: string): boolean => isEvery(scopes) || scopes.includes(scope);

/** Returns the batches that alter the content of `scope`. */
export const touching = (batches: readonly Batch[], scope: string): Batch[] =>
  batches.filter((batch) => touches(batch.scopes, scope));

/** Returns the batches that alter the content of any of `scopes`. */
export const touchingAny = (batches: readonly Batch[], scopes: Scopes): Batch[] =>
  batches.filter((batch) => sharedScope(batch.scopes, scopes) !== undefined);

export const isWide = (batch: Batch): boolean => batch.isWide ?? isEvery(batch.scopes);

export const holdsSlot = ({ status }: Pick<Job, 'status'>): boolean =>
  status === 'running' || status === 'stopping';

export const byId = (a: { id: number }, b: { id: number }): number => a.id - b.id;

export const sameBatches = (a: readonly Batch[], b: readonly Batch[]): boolean =>
  a.length === b.length && a.every((batch, index) => batch === b[index]);

/** Whether `batches` includes every batch that `batch` was written on. */
export const includesRequired = (batches: readonly Batch[], batch: Batch): boolean =>
  batch.requires.every((id) => batches.some((other) => other.id === id));

export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** Returns a batch that keeps a path from being built, because it would cost the path's trusted head its secrets. */
export const untrustedBeneath = (path: readonly Batch[]): Batch | undefined =>
  path.at(-1)?.untrusted ? undefined : path.findLast((batch) => batch.untrusted);
