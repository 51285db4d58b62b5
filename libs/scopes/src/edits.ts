import type { Clone } from '@landq/git';

/** One path that a diff touches. A rename is two of them. */
export interface Edit {
  path: string;
  /** Blob ids; absent on a side that has no file there. */
  before?: string;
  after?: string;
}

const blob = (mode = '', id?: string): string | undefined => (/^:?1[02]/.test(mode) ? id : undefined);

export async function editsBetween(clone: Clone, from: string, to: string): Promise<Edit[]> {
  if (from === to) return [];
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to, '--'];
  const fields = (await clone.git(args)).split('\0');
  const edits: Edit[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [header = '', path = ''] = fields.slice(at, at + 2);
    const [oldMode, newMode, oldId, newId] = header.split(' ');
    edits.push({ path, before: blob(oldMode, oldId), after: blob(newMode, newId) });
  }
  return edits;
}
