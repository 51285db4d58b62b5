/** The files of a commit. */
export interface CommitFiles {
  paths: string[];
  has(name: string): boolean;
  /** Returns the text with no byte-order mark and with LF line ends, or nothing if there is no such file. */
  read(name: string): Promise<string>;
}

export function commitFiles(paths: string[], readRaw: (name: string) => Promise<string>): CommitFiles {
  const known = new Set(paths);
  const texts = new Map<string, Promise<string>>();
  const clean = (text: string): string => text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');
  return {
    paths,
    has: (name) => known.has(name),
    async read(name) {
      if (known.has(name) && !texts.has(name)) texts.set(name, readRaw(name).then(clean));
      return (await texts.get(name)) ?? '';
    },
  };
}

/** `git` runs in the repository that has the commit. */
export async function filesOf(
  commit: string,
  git: (args: string[]) => Promise<string>,
): Promise<CommitFiles> {
  const paths = (await git(['ls-tree', '-r', '-z', '--name-only', commit])).split('\0').filter(Boolean);
  return commitFiles(paths, (name) => git(['show', `${commit}:${name}`]));
}
