import { constants } from 'node:fs';
import { cp, mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, TransientFault } from '@landq/faults';
import { type Clone, type Remote, type Tags, tagsIn } from '@landq/git';
import { LRUCache } from 'lru-cache';
import { archiveOf, extract } from '../archives';
import { Latest } from '../layers/latest';
import { Layer } from '../layers/layer';
import { Histories, type History } from './history';
import { writeFiles } from './objects';
import { indexOf, Trees } from './tree';

export interface CandidateSpec {
  /** The commit to check out. */
  head: string;
  /** The target's commit that `head` was made on. */
  target: string;
  /** If it is given, `origin/BRANCH` points at `target`. */
  branch?: string;
  /** Other commits that the repository must hold. */
  others?: string[];
}

/** A candidate's layer is kept for the jobs that start after its first. */
const KEPT_CANDIDATES = 32;
const CANDIDATE_IDLE_MS = 5 * 60_000;

const DAMAGED = 'files that checkouts share were changed or deleted, and are being made again';

/** Unlike `Promise.all`, it does not fail while a step is still writing to a folder that is then removed. */
async function allEnded(steps: (Promise<unknown> | undefined)[]): Promise<void> {
  await Promise.allSettled(steps);
  await Promise.all(steps);
}

/**
 * Makes the layer of each candidate. It lies on two that many candidates share, the target's history and the files of a
 * recent commit, and holds what the candidate changes in both.
 */
export class Candidates {
  private readonly prefix: string;
  private readonly histories: Histories;
  private readonly trees: Trees;
  private readonly kept = new LRUCache<string, Latest<{ layer: Layer }>>({
    max: KEPT_CANDIDATES,
    dispose: (latest) => void latest.drop(),
  });

  constructor(
    folder: string,
    clone: Clone,
    origin: string,
    private readonly remote?: Remote,
  ) {
    this.prefix = join(folder, 'layer-');
    this.histories = new Histories(this.prefix, clone, origin, remote);
    this.trees = new Trees(this.prefix, clone);
  }

  /** Without `withFiles`, the layer has only a `.git` folder. The caller releases it. */
  async take(spec: CandidateSpec, { withFiles }: { withFiles: boolean }): Promise<Layer> {
    const tags = (await this.remote?.tags()) ?? tagsIn('');
    const key = JSON.stringify([spec.head, spec.target, spec.branch, spec.others, tags.version, withFiles]);
    const latest = this.kept.get(key) ?? new Latest(CANDIDATE_IDLE_MS);
    this.kept.set(key, latest);
    const { layer } = await latest.take(async () => ({ layer: await this.make(spec, tags, withFiles) }));
    return layer;
  }

  async clear(): Promise<void> {
    await Promise.all([this.histories.latest.drop(), this.trees.latest.drop()]);
  }

  private async make(spec: CandidateSpec, tags: Tags, withFiles: boolean): Promise<Layer> {
    const history = await this.histories.take(spec.target, tags);
    const beneath = [history.layer];
    try {
      const tree = withFiles ? await this.trees.take(spec.head, history) : undefined;
      if (tree) beneath.unshift(tree.layer);
      const fill = async (layer: Layer): Promise<void> => {
        // A folder must not be written to from outside while it is part of an overlay.
        const gitDir = join(layer.root, 'git');
        await allEnded([
          this.writeGitDir(gitDir, spec, tags, history),
          tree && this.trees.writeChanges(layer, spec.head, tree, history),
        ]);
        if (tree) await rename(indexOf(layer), join(gitDir, 'index'));
        await rename(gitDir, join(layer.repo, '.git'));
      };
      return await Layer.make(this.prefix, fill, beneath);
    } catch (error) {
      if (await Layer.areIntact(beneath)) throw error;
      throw new TransientFault(DAMAGED);
    } finally {
      for (const layer of beneath) void layer.release();
    }
  }

  private async writeGitDir(
    gitDir: string,
    spec: CandidateSpec,
    tags: Tags,
    history: History,
  ): Promise<void> {
    const { head, target, branch, others = [] } = spec;
    await mkdir(join(gitDir, 'refs'), { recursive: true });
    await writeFile(join(gitDir, 'HEAD'), `${head}\n`);
    const reached = await this.histories.tagsFor(target, tags, history);
    await this.histories.packSince(history, gitDir, [head, target, ...others], reached);
    const refs = [...(branch ? [{ id: target, ref: `refs/remotes/origin/${branch}` }] : []), ...reached];
    await writeFile(join(gitDir, 'packed-refs'), refs.map(({ id, ref }) => `${id} ${ref}\n`).join(''));
  }
}

/** The layers whose `.git` folders make up a candidate's, lowest first. */
const gitLayersOf = (candidate: Layer): Layer[] => [...candidate.beneath.slice(-1), candidate];

async function writeWorkTree(head: string, dir: string): Promise<void> {
  const [gitDir, index] = [join(dir, '.git'), join(dir, '.git/index')];
  await rm(index, { force: true });
  await writeFiles(gitDir, { dir, commit: head, index });
}

/** Writes a whole checkout of a candidate into an empty folder. */
export async function copyOf(candidate: Layer, head: string, dir: string): Promise<void> {
  const layers = gitLayersOf(candidate);
  async function write(): Promise<void> {
    for (const { repo } of layers)
      await cp(join(repo, '.git'), join(dir, '.git'), { recursive: true, mode: constants.COPYFILE_FICLONE });
    await writeWorkTree(head, dir);
  }
  const [written] = await Promise.allSettled([write()]);
  if (!(await Layer.areIntact(layers))) throw new TransientFault(DAMAGED);
  if (written.status === 'rejected') throw written.reason;
}

/** Streams a candidate's `.git` folder, for another machine to give to `checkOutArchive`. */
export async function* archiveOfCandidate(candidate: Layer): AsyncGenerator<Buffer> {
  const layers = gitLayersOf(candidate);
  if (!(await Layer.areIntact(layers))) throw new TransientFault(DAMAGED);
  yield* archiveOf(
    layers.map(({ repo }) => repo),
    ['.git'],
  );
}

/** Writes a whole checkout into an empty folder. */
export async function checkOutArchive(file: string, head: string, dir: string): Promise<void> {
  await extract(file, dir);
  await writeWorkTree(head, dir);
}

/** Whether a checkout failed because no file system could hold the commit's tree. Any other cause is not the commit's fault. */
export const isUnfitTree = (error: unknown): boolean =>
  /invalid path|file name too long/i.test(messageOf(error));
