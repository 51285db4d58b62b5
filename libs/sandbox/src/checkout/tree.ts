import { copyFile, mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Clone } from '@landq/git';
import { overlaid } from '../confine/bubblewrap';
import { sandboxSupport } from '../confine/support';
import { Latest } from '../layers/latest';
import { Layer } from '../layers/layer';
import type { History } from './history';
import { writeFiles } from './objects';

/** A layer with the files of `commit`. */
export interface Tree {
  layer: Layer;
  commit: string;
  /** It is replaced once candidates have written as many files as it has. */
  filesLeft: number;
}

const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

export const indexOf = ({ files }: Layer): string => join(files, 'index');

/** Keeps one commit's files in a shared layer, and writes what each candidate changes in them. */
export class Trees {
  readonly latest = new Latest<Tree>();

  constructor(
    private readonly prefix: string,
    private readonly clone: Clone,
  ) {}

  /** Returns a tree that is close to `head`. The caller releases its layer. */
  take(head: string, history: History): Promise<Tree> {
    return this.latest.take(
      () => this.make(head, history),
      (tree) => this.spendOn(tree, head).catch(() => false),
    );
  }

  /** Writes into `layer` the files of `head` that differ from the tree's, with a mark for each that is gone. */
  async writeChanges(layer: Layer, head: string, tree: Tree, { gitDir }: History): Promise<void> {
    const [index, work] = [indexOf(layer), join(layer.root, 'work')];
    // Git reads every file that is as new as the index, so the copy's later time saves it that.
    await copyFile(indexOf(tree.layer), index);
    if (head === tree.commit) return;
    await mkdir(work);
    const prefix = overlaid(String((await sandboxSupport()).bwrap), layer.repo, [tree.layer.repo], work);
    await writeFiles(gitDir, { dir: layer.repo, commit: head, index, over: tree.commit, prefix }, this.clone);
  }

  private async spendOn(tree: Tree, head: string): Promise<boolean> {
    const changed = head === tree.commit ? [] : await this.clone.changedPaths(tree.commit, head);
    tree.filesLeft -= changed.length;
    // Attributes decide how the files that have not changed are written, too.
    return tree.filesLeft >= 0 && !changed.some((path) => basename(path) === '.gitattributes');
  }

  private async make(commit: string, { gitDir }: History): Promise<Tree> {
    const { length: filesLeft } = await this.clone.changedPaths(EMPTY_TREE, commit);
    const layer = await Layer.make(this.prefix, (made) =>
      writeFiles(gitDir, { dir: made.repo, commit, index: indexOf(made) }, this.clone),
    );
    return { layer, commit, filesLeft };
  }
}
