import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Clone, git, type Remote, type Tag, type Tags, tagsReachedBy } from '@landq/git';
import { Latest } from '../layers/latest';
import { Layer } from '../layers/layer';
import { packInto } from './objects';

/** A layer with a `.git` folder that holds the history up to `commit`. */
export interface History {
  layer: Layer;
  gitDir: string;
  commit: string;
  /** The annotated tags that it holds. */
  tagIds: string[];
  /** How much more time candidates may spend on packing before it is replaced. */
  packingMsLeft: number;
}

/**
 * Each candidate packs the commits since the history's, which gets slower as the target moves on. A history is
 * replaced once that has taken this many times as long as making it did.
 */
const PACKING_PER_HISTORY = 4;

const annotatedIds = (tags: Tag[]): string[] => tags.flatMap(({ id, commit }) => (id === commit ? [] : id));

/** Keeps the target's history in a shared layer, and packs what each candidate adds to it. */
export class Histories {
  readonly latest = new Latest<History>();

  constructor(
    private readonly prefix: string,
    private readonly clone: Clone,
    private readonly origin: string,
    private readonly remote?: Remote,
  ) {}

  /** Returns a history with nothing that a fresh clone at `target` would lack. The caller releases its layer. */
  take(target: string, tags: Tags): Promise<History> {
    const present = new Set(annotatedIds(tags.all));
    return this.latest.take(
      () => this.make(target, tags),
      // It may hold a tag that has been deleted, or commits that a force push has purged.
      async ({ commit, tagIds, packingMsLeft }) =>
        packingMsLeft >= 0 &&
        tagIds.every((id) => present.has(id)) &&
        this.clone.isAncestor(commit, target).catch(() => false),
    );
  }

  /** Returns the tags that `target` reaches. The clone then has those that `history` lacks. */
  async tagsFor(target: string, tags: Tags, history?: History): Promise<Tag[]> {
    const reached = await tagsReachedBy(this.clone, tags, target, history?.commit);
    const held = new Set(history?.tagIds);
    const wants = reached.flatMap(({ id, commit, ref }) =>
      id === commit || held.has(id) ? [] : { sha: id, ref, isTag: true },
    );
    const gone = wants.length > 0 ? await this.remote?.fetch(wants) : undefined;
    return reached.filter(({ id }) => !gone?.has(id));
  }

  /** Packs what these commits and tags add to a history. */
  async packSince(history: History, gitDir: string, commits: string[], tags: Tag[]): Promise<void> {
    const began = performance.now();
    const held = new Set(history.tagIds);
    const added = annotatedIds(tags).filter((id) => !held.has(id));
    await packInto(gitDir, this.clone, [...commits, ...added, `^${history.commit}`]);
    history.packingMsLeft -= performance.now() - began;
  }

  private async make(commit: string, tags: Tags): Promise<History> {
    const began = performance.now();
    const tagIds = annotatedIds(await this.tagsFor(commit, tags));
    const layer = await Layer.make(this.prefix, async ({ repo }) => {
      const gitDir = join(repo, '.git');
      await git(['init', '--quiet', '--template=', '--object-format=sha1', repo]);
      await git([`--git-dir=${gitDir}`, 'remote', 'add', '--', 'origin', this.origin]);
      // Tools that install hooks expect these folders, which git's own template would have made.
      await Promise.all(['hooks', 'info'].map((name) => mkdir(join(gitDir, name), { recursive: true })));
      await packInto(gitDir, this.clone, [commit, ...tagIds]);
    });
    const packingMsLeft = PACKING_PER_HISTORY * (performance.now() - began);
    return { layer, gitDir: join(layer.repo, '.git'), commit, tagIds, packingMsLeft };
  }
}
