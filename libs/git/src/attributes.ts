import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Clone } from './clone';

// Paths in this file are latin1 strings, with one character for each byte, since a name need not be UTF-8.

/** The blob ID of each folder's `.gitattributes`. A folder is `''` or ends in a slash. */
export type AttributeFiles = Map<string, string>;

const FILE_NAME = '.gitattributes';
const ID_BYTES = 20;

/** Returns the modes and IDs of a tree's entries by name. An entry is `MODE NAME`, a zero byte and an ID. */
function entriesOf(tree: Buffer): Map<string, { mode: string; id: string }> {
  const entries = new Map<string, { mode: string; id: string }>();
  for (let at = 0, zero; (zero = tree.indexOf(0, at)) >= 0; at = zero + 1 + ID_BYTES) {
    const space = tree.indexOf(' ', at);
    entries.set(tree.toString('latin1', space + 1, zero), {
      mode: tree.toString('latin1', at, space),
      id: tree.toString('hex', zero + 1, zero + 1 + ID_BYTES),
    });
  }
  return entries;
}

/** Finds the `.gitattributes` files of a commit that could apply to any of `paths`. */
export async function attributeFilesFor(
  clone: Clone,
  commit: string,
  paths: string[],
): Promise<AttributeFiles> {
  const found: AttributeFiles = new Map();

  async function visit(folder: string, tree: string): Promise<void> {
    const entries = entriesOf(await clone.read('tree', tree));
    const file = entries.get(FILE_NAME);
    // Git ignores a symbolic link of this name.
    if (file?.mode.startsWith('100')) found.set(folder, file.id);

    const inside = paths.filter((path) => path.startsWith(folder));
    for (const name of new Set(inside.map((path) => path.slice(folder.length).replace(/\/[^]*/, '')))) {
      const entry = entries.get(name);
      // A crafted tree can have a folder named `..`, whose file would be written outside the work tree.
      if (entry?.mode.endsWith('40000') && !/^\.{0,2}$/.test(name))
        await visit(`${folder}${name}/`, entry.id);
    }
  }

  if (paths.length > 0) await visit('', await clone.treeOf(commit));
  return found;
}

/** Gives `use` a temporary work tree that holds only these files. Git before 2.41 reads attributes from no commit. */
export async function withAttributeFiles<T>(
  clone: Clone,
  files: AttributeFiles,
  use: (workTree: string) => Promise<T>,
): Promise<T> {
  const workTree = await mkdtemp(resolve(clone.dir, 'attributes-'));
  const pathTo = (name: string): Buffer =>
    Buffer.concat([Buffer.from(`${workTree}/`), Buffer.from(name, 'latin1')]);
  try {
    for (const [folder, blob] of files) {
      await mkdir(pathTo(folder), { recursive: true });
      await writeFile(pathTo(folder + FILE_NAME), await clone.read('blob', blob));
    }
    return await use(workTree);
  } finally {
    await rm(workTree, { recursive: true, force: true });
  }
}
