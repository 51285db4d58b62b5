import { messageOf } from '@landq/faults';
import type { Clone } from '@landq/git';
import type { Edit } from '../edits';
import type { Diff } from '../method';
import { parseBlob } from '../packages/manifest';
import { type PackageSet, packageSetAt } from '../packages/package-set';
import { readBunLock } from './bun';
import { type Borrower, type ChangedDependencies, compareLocks } from './compare';
import type { Lock } from './lock';
import { readNpmLock } from './npm';
import { readPnpmLock } from './pnpm';
import { readYarnLock } from './yarn';

const READERS = new Map<string, (text: string, packages: PackageSet) => Lock>([
  ['package-lock.json', readNpmLock],
  ['npm-shrinkwrap.json', readNpmLock],
  ['pnpm-lock.yaml', readPnpmLock],
  ['yarn.lock', readYarnLock],
  ['bun.lock', readBunLock],
]);

export const isLockfile = (path: string): boolean => READERS.has(path);

/** Finds whose dependencies an edit to a lockfile changes. It throws, with the cause, if it cannot tell. */
export async function changedByLockfile(
  clone: Clone,
  { from, to }: Diff,
  { path, before, after }: Edit,
  borrowers: Borrower[] = [],
): Promise<ChangedDependencies> {
  const read = READERS.get(path);
  if (!read || !before || !after) throw new Error(`${path} was added or removed`);
  const lockAt = async (commit: string, blob: string): Promise<Lock> => {
    const packages = await packageSetAt(clone, commit);
    return parseBlob(clone, path, blob, (text) => read(text, packages));
  };
  const locks = [await lockAt(from, before), await lockAt(to, after)] as const;
  try {
    return compareLocks(...locks, borrowers);
  } catch (error) {
    throw new Error(`in ${path}, ${messageOf(error)}`, { cause: error });
  }
}
