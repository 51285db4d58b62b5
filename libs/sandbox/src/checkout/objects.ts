import { mkdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type Clone, git, type GitOptions } from '@landq/git';

const SETTINGS = [
  // The repositories are short-lived, so nothing needs to be flushed to disk.
  'core.fsync=none',
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  // An index is copied as one file.
  'core.splitIndex=false',
  // One worker for each core writes the files, unless there are too few to be worth starting workers for.
  'checkout.workers=0',
  'checkout.thresholdForParallelism=1000',
  // LFS files stay pointers, whether or not git-lfs is installed.
  'filter.lfs.process=',
  'filter.lfs.smudge=',
  'filter.lfs.required=false',
].flatMap((setting) => ['-c', setting]);

/** Runs git on a checkout's repository. With `from`, it also reads that clone's objects, and leaves no trace of that. */
function gitIn(gitDir: string, args: string[], options: GitOptions, from?: Clone): Promise<string> {
  // The quotes keep a colon in the path from being read as a separator.
  const borrowed = from && { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(resolve(from.dir, 'objects')) };
  return git([...SETTINGS, `--git-dir=${gitDir}`, ...args], {
    ...options,
    env: { ...borrowed, ...options.env },
  });
}

/** Copies the objects of `revisions` from the clone into one pack. */
export async function packInto(gitDir: string, clone: Clone, revisions: string[]): Promise<void> {
  const folder = join(gitDir, 'objects/pack');
  await mkdir(folder, { recursive: true });
  const pack = [
    'pack-objects',
    '--quiet',
    '--revs',
    '--non-empty',
    '--delta-base-offset',
    join(folder, 'pack'),
  ];
  await gitIn(gitDir, pack, { input: `${revisions.join('\n')}\n` }, clone);
}

export interface FilesSpec {
  dir: string;
  commit: string;
  index: string;
  /** The commit whose files and index are there already. Only what differs from it is written. */
  over?: string;
  /** Words that go before `git`. */
  prefix?: string[];
}

/** Writes a commit's files and their index. It changes nothing else in `gitDir`. */
export async function writeFiles(gitDir: string, spec: FilesSpec, from?: Clone): Promise<void> {
  const { dir, commit, index, over, prefix } = spec;
  const trees = over ? ['-m', over, commit] : ['--reset', commit];
  const args = [
    '--work-tree=.',
    'read-tree',
    '-u',
    '--no-recurse-submodules',
    '--no-sparse-checkout',
    ...trees,
  ];
  await gitIn(gitDir, args, { cwd: dir, prefix, env: { GIT_INDEX_FILE: index } }, from);
}
