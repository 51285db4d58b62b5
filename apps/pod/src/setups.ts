import { openAsBlob } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { SetupConfig } from '@landq/config';
import { type Assignment, type ExecutorPort, Masking, type PodKeyFile } from '@landq/executor';
import { messageOf } from '@landq/faults';
import { type CommandResult, SUCCESS, succeeded } from '@landq/processes';
import { Setups, SetupStore, type Workspace } from '@landq/sandbox';
import { type Gateway, Refusal } from './gateway';

/** A pod has one set-up, and only the gateway knows its real key. */
const KEY = 'setup';

type Output = Pick<ExecutorPort, 'signal' | 'log'>;

/** Gets a job's set-up from the gateway, or else makes it and stores it there. */
export class PodSetups {
  private readonly store: SetupStore;
  private readonly setups: Setups;
  private readonly file: string;

  constructor(
    private readonly gateway: Gateway,
    private readonly assignment: Assignment,
    folder: string,
  ) {
    this.store = new SetupStore(join(folder, 'setups'), Infinity);
    this.setups = new Setups(this.store, assignment.queue);
    this.file = join(folder, 'setup.tar.gz');
  }

  /** It must be called before the pod asks for the candidate, since the gateway takes no set-up after that. */
  async prepare(workspace: Workspace, output: Output): Promise<ExecutorPort['setups']> {
    const { setups, gateway } = this;
    const { task, setupSettings } = this.assignment;
    const runInPlace = setups.runInPlace.bind(setups);
    if (!task.setup || !setupSettings) return { apply: runInPlace, runInPlace };

    const ended = (await this.download()) ? SUCCESS : await this.make(task.setup, workspace, output);
    await rm(this.file, { force: true });
    return {
      apply: (spec, checkout, options) => setups.applyMade(spec, checkout, KEY, ended, options),
      async runInPlace(...args) {
        const result = await runInPlace(...args);
        if (!result.stored) await gateway.call('DELETE', '/setup');
        return result;
      },
    };
  }

  /** Returns false if the gateway has none, or has a damaged one. */
  private async download(): Promise<boolean> {
    try {
      await this.gateway.download('/setup', this.file);
    } catch (error) {
      if (error instanceof Refusal && error.status === 404) return false;
      throw error;
    }
    return this.store.addPacked(KEY, this.file).then(
      () => true,
      () => false,
    );
  }

  private async make(
    spec: SetupConfig,
    workspace: Workspace,
    { signal, log }: Output,
  ): Promise<CommandResult> {
    const sent = await this.gateway.call<PodKeyFile[]>('GET', '/key-files');
    const files = sent.map(({ base64, ...file }) => ({ ...file, content: Buffer.from(base64, 'base64') }));
    const masking = new Masking(workspace.secrets, log);
    const options = { signal, timeoutMs: this.assignment.task.timeoutMs, onOutput: masking.write };
    const ended = await this.setups.make(spec, workspace, files, KEY, options).finally(() => masking.end());
    if (succeeded(ended))
      await this.upload().catch((error: unknown) =>
        log(Buffer.from(`landq: the set-up is not stored for other jobs: ${messageOf(error)}\n`)),
      );
    return ended;
  }

  private async upload(): Promise<void> {
    await this.store.use(KEY, (result) => result.pack(this.file));
    await this.gateway.call('PUT', '/setup', await openAsBlob(this.file, { type: 'application/gzip' }));
  }
}
