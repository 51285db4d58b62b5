import { TransientFault } from '@landq/faults';
import { type CommandResult, succeeded } from '@landq/processes';
import { moveMissing } from '../files';
import type { Workspace } from '../workspace';
import { areAlike, makeKeptFolder, moveKept } from './kept';
import { type KeyFiles, keyOf, readKeyFiles, writeKeyFiles } from './key';
import { SharedCommands, type StepOptions } from './shared-commands';
import type { SetupStore } from './store';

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

/** How a set-up ended. With `stored`, the checkout now has a copy of that result. */
export interface SetupResult {
  ended: CommandResult;
  stored?: StoredSetup;
}

const SUCCESS: CommandResult = { outcome: 'exited', code: 0, signal: null };

const note = ({ onOutput }: StepOptions, line: string): void => onOutput(Buffer.from(`landq: ${line}\n`));

/** Runs a queue's set-ups, and gives each checkout its own copy of the result. */
export class Setups {
  private readonly shared = new SharedCommands();

  constructor(
    private readonly store: SetupStore,
    private readonly queue: string,
  ) {}

  /** Puts the set-up's result into a checkout. The command runs only if no result is stored for the same key. */
  async apply(spec: SetupSpec, checkout: Workspace, options: StepOptions): Promise<SetupResult> {
    const files = await readKeyFiles(checkout.dir, spec.key);
    const { access, root } = checkout;
    const key = keyOf(files, [this.queue, spec.command, spec.keep, access, root.length]);
    const found = await this.copyInto(checkout, key);
    if (found) return found;

    const ended = await this.shared.join(key, options, (shared) =>
      this.make(spec, checkout, files, key, shared),
    );
    if (ended.outcome !== 'exited') return { ended };
    if (!succeeded(ended)) {
      note(options, 'the set-up failed among its key files, so it runs again in the whole checkout');
      return this.runInPlace(spec, checkout, options);
    }
    const made = await this.copyInto(checkout, key);
    if (!made) throw new TransientFault('the stored set-up was removed while it was being copied');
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
    if (suspect && !isConfirmed) await this.store.discard(suspect.key, suspect.name);
    await moveMissing(kept, checkout.root);
    return isConfirmed ? { ended, stored: suspect } : { ended };
  }

  private async copyInto(checkout: Workspace, key: string): Promise<SetupResult | undefined> {
    // Copying straight into the checkout would overwrite the change's own files, and write through its links.
    const copy = await makeKeptFolder(checkout);
    const name = await this.store.copyInto(key, copy, checkout.root);
    if (name === undefined) return undefined;
    await moveMissing(copy, checkout.root);
    return { ended: SUCCESS, stored: { key, name } };
  }

  private async isStoredAs({ key, name }: StoredSetup, kept: string, checkout: Workspace): Promise<boolean> {
    const copy = await makeKeptFolder(checkout);
    return name === (await this.store.copyInto(key, copy, checkout.root)) && areAlike(copy, kept);
  }

  /** Runs the command in a workspace, and moves what `keep` names to a folder of its own. */
  private async install(
    { command, keep }: SetupSpec,
    workspace: Workspace,
    options: StepOptions,
  ): Promise<{ ended: CommandResult; kept: string }> {
    const kept = await makeKeptFolder(workspace);
    let count = 0;
    const ended = await workspace.install(
      { ...options, command, env: { LANDQ_QUEUE: this.queue } },
      async () => void (count = await moveKept(workspace, keep, kept)),
    );
    if (workspace.wasDeleted) throw new TransientFault("the set-up's folder was deleted while it ran");
    if (succeeded(ended) && count === 0) note(options, 'nothing that the set-up made matches "keep".');
    return { ended, kept };
  }

  /** Runs the command among the key files alone, and stores its result if it succeeds. */
  private async make(
    spec: SetupSpec,
    checkout: Workspace,
    files: KeyFiles,
    key: string,
    options: StepOptions,
  ): Promise<CommandResult> {
    const workspace = await checkout.createSibling();
    try {
      await writeKeyFiles(workspace.dir, files);
      const { ended, kept } = await this.install(spec, workspace, options);
      if (succeeded(ended)) await this.store.add(key, kept, workspace.root);
      return ended;
    } finally {
      await workspace.remove();
    }
  }
}
