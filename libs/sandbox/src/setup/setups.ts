import { dirname } from 'node:path';
import { TransientFault } from '@landq/faults';
import { type CommandResult, SUCCESS, succeeded } from '@landq/processes';
import { LRUCache } from 'lru-cache';
import { moveMissing } from '../files';
import { Layer } from '../layers/layer';
import { canOverlay } from '../layers/support';
import type { Workspace } from '../workspace';
import { areAlike, makeKeptFolder, moveKept } from './kept';
import { type KeyFiles, keyOf, readKeyFiles, writeKeyFiles } from './key';
import { SharedCommands, type StepOptions } from './shared-commands';
import type { SetupStore } from './store';
import type { StoredResult } from './stored-result';

export interface SetupSpec {
  command: string;
  /** Globs for the files that the command sees. */
  key: string[];
  /** Globs for what is kept of its result. Those that begin with `~/` are in its home. */
  keep: string[];
}

/** One stored result of a set-up. */
export interface StoredSetup {
  key: string;
  name: string;
}

/** How a set-up ended. With `stored`, the checkout now has that result. */
export interface SetupResult {
  ended: CommandResult;
  stored?: StoredSetup;
}

const note = ({ onOutput }: StepOptions, line: string): void => onOutput(Buffer.from(`landq: ${line}\n`));

/** The candidate's own files must win, and a shared result would hide them. */
async function canShare(
  { layer, pathsInRepo }: StoredResult,
  { overlay, root }: Workspace,
): Promise<boolean> {
  if (!overlay || !pathsInRepo.every((path) => overlay.isFree(path))) return false;
  return canOverlay(dirname(root), dirname(layer.root));
}

/** Runs a queue's set-ups, and gives each checkout the result. What it does to that stays its own. */
export class Setups {
  private readonly shared = new SharedCommands();
  /** The jobs of one commit start together, and finding its key files takes a pass over all its paths. */
  private readonly keyFiles = new LRUCache<string, Promise<KeyFiles>>({
    max: 16,
    ttl: 60_000,
    ttlAutopurge: true,
  });

  constructor(
    private readonly store: SetupStore,
    private readonly queue: string,
  ) {}

  /** Puts the set-up's result into a checkout. The command runs only if no result is stored for the same key. */
  async apply(spec: SetupSpec, checkout: Workspace, options: StepOptions): Promise<SetupResult> {
    const files = await this.keyFilesOf(checkout, spec.key);
    const { access, root } = checkout;
    const key = keyOf(files, [this.queue, spec.command, spec.keep, access, root.length]);
    const found = await this.giveTo(checkout, key);
    if (found) return found;

    const ended = await this.shared.join(key, options, (shared) =>
      this.make(spec, checkout, files, key, shared),
    );
    return this.applyMade(spec, checkout, key, ended, options);
  }

  /** Goes on from `make`, which ended as `ended`. */
  async applyMade(
    spec: SetupSpec,
    checkout: Workspace,
    key: string,
    ended: CommandResult,
    options: StepOptions,
  ): Promise<SetupResult> {
    if (ended.outcome !== 'exited') return { ended };
    if (!succeeded(ended)) {
      note(options, 'the set-up failed among its key files, so it runs again in the whole checkout');
      return this.runInPlace(spec, checkout, options);
    }
    const made = await this.giveTo(checkout, key);
    if (!made) throw new TransientFault('the stored set-up was removed before it could be used');
    return made;
  }

  /**
   * Runs the set-up in a new checkout, as a fresh clone would. If that gives the same as the `suspect` result, it
   * returns that as `stored`. Otherwise it removes the suspect from the store.
   */
  async runInPlace(
    spec: SetupSpec,
    checkout: Workspace,
    options: StepOptions,
    suspect?: StoredSetup,
  ): Promise<SetupResult> {
    const { ended, kept } = await this.install(spec, checkout, options);
    if (ended.outcome === 'aborted') return { ended };
    const isConfirmed = suspect && succeeded(ended) && (await this.isStoredAs(suspect, kept, checkout));
    if (suspect && !isConfirmed) await this.store.discard(suspect.name);
    await moveMissing(kept, checkout.root);
    return isConfirmed ? { ended, stored: suspect } : { ended };
  }

  private keyFilesOf({ overlay, dir }: Workspace, globs: string[]): Promise<KeyFiles> {
    if (!overlay) return readKeyFiles([dir], globs);
    const id = JSON.stringify([overlay.foldersOf('repo'), globs]);
    const known = this.keyFiles.get(id);
    if (known) return known;
    const files = readKeyFiles(overlay.foldersOf('repo'), globs).catch(async (error: unknown) => {
      this.keyFiles.delete(id);
      // A damaged layer may be the cause, and the check retires it.
      await Layer.areIntact(overlay.layers);
      throw error;
    });
    this.keyFiles.set(id, files);
    return files;
  }

  private giveTo(checkout: Workspace, key: string): Promise<SetupResult | undefined> {
    return this.store.use(key, async (result) => {
      const isShared = await canShare(result, checkout);
      if (!isShared) await checkout.unshare();
      // Copying straight into the checkout would overwrite the change's own files, and write through its links.
      const copy = await makeKeptFolder(checkout);
      if (!(await result.copyInto(copy, checkout.root, { onlyHolders: isShared }))) return undefined;
      await moveMissing(copy, checkout.root);
      checkout.overlay?.addSetup(result.layer);
      return { ended: SUCCESS, stored: { key, name: result.name } };
    });
  }

  private async isStoredAs({ key, name }: StoredSetup, kept: string, checkout: Workspace): Promise<boolean> {
    const copy = await makeKeptFolder(checkout);
    const isCopied = await this.store.use(
      key,
      async (result) => result.name === name && result.copyInto(copy, checkout.root),
    );
    return Boolean(isCopied) && areAlike(copy, kept);
  }

  /** Runs the command in a workspace, and moves what `keep` names to a folder of its own. */
  private async install(
    { command, keep }: SetupSpec,
    workspace: Workspace,
    options: StepOptions,
  ): Promise<{ ended: CommandResult; kept: string; paths: string[] }> {
    const kept = await makeKeptFolder(workspace);
    let paths: string[] = [];
    const ended = await workspace.install(
      { ...options, command, env: { LANDQ_QUEUE: this.queue } },
      async () => void (paths = await moveKept(workspace, keep, kept)),
    );
    if (await workspace.whyVoid(ended))
      throw new TransientFault("the set-up's folder was deleted while it ran");
    if (succeeded(ended) && paths.length === 0) note(options, 'nothing that the set-up made matches "keep".');
    return { ended, kept, paths };
  }

  /** Runs the command among the key files alone, and stores its result if it succeeds. */
  async make(
    spec: SetupSpec,
    checkout: Workspace,
    files: KeyFiles,
    key: string,
    options: StepOptions,
  ): Promise<CommandResult> {
    const workspace = await checkout.createSibling();
    try {
      await writeKeyFiles(workspace.dir, files);
      const { ended, kept, paths } = await this.install(spec, workspace, options);
      if (succeeded(ended)) await this.store.add(key, kept, { root: workspace.root, paths });
      return ended;
    } finally {
      await workspace.remove();
    }
  }
}
