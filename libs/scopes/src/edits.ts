import type { Clone } from '@landq/git';

/** One path that a diff touches. A rename is two edits. */
export interface Edit {
  path: string;
  /** The blob IDs before and after the edit. Each is absent if there is no file at the path on that side. */
  before?: string;
  after?: string;
  /** It is a symbolic link after the edit. */
  isLink?: boolean;
}

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

/** Returns `id` if the mode is that of a file (100...) or a symbolic link (120...), and not of a submodule. */
const blob = (mode = '', id?: string): string | undefined => (/^:?1[02]/.test(mode) ? id : undefined);

/** With `pathspecs`, it lists only the paths that match them. */
export async function editsBetween(
  clone: Clone,
  from: string,
  to: string,
  pathspecs: string[] = [],
): Promise<Edit[]> {
  if (from === to) return [];
  const args = [
    'diff-tree',
    '-r',
    '-z',
    '--no-renames',
    '--ignore-submodules=none',
    from,
    to,
    '--',
    ...pathspecs,
  ];
  const fields = (await clone.git(args)).split('\0');
  const edits: Edit[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [header = '', path = ''] = fields.slice(at, at + 2);
    const [oldMode, newMode, oldId, newId] = header.split(' ');
    edits.push({
      path,
      before: blob(oldMode, oldId),
      after: blob(newMode, newId),
      isLink: newMode === '120000',
    });
  }
  return edits;
}

/** The blob of each file that matches the pathspecs, by its path. */
export async function filesAt(
  clone: Clone,
  commit: string,
  pathspecs: string[],
): Promise<Map<string, string>> {
  const files = await editsBetween(clone, EMPTY_TREE, commit, pathspecs);
  return new Map(files.flatMap(({ path, after }) => (after ? [[path, after]] : [])));
}
