import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Clone, Remote } from '@landq/git';
import { succeeded } from '@landq/processes';
import { type Files, TestRepo } from '@landq/testing';
import { Checkouts } from '../checkouts';
import { removeFolder } from '../files';
import type { SandboxMode } from '../sandbox';
import { openWorkArea, type WorkArea } from '../work-area';
import type { Workspace } from '../workspace';

/** A real remote, a clone of it and a work area, for this library's tests. */
export class Fixture {
  readonly checkouts: Checkouts;
  readonly dataDir: string;
  readonly clone: Clone;

  private constructor(
    readonly folder: string,
    readonly repo: TestRepo,
    readonly area: WorkArea,
  ) {
    this.dataDir = join(folder, 'data');
    this.clone = new Clone(join(this.dataDir, 'clone.git'));
    const env = { PATH: process.env.PATH, HOME: folder, FOLDER: folder };
    this.checkouts = new Checkouts(
      { area, hidden: [join(folder, 'secret'), this.dataDir], env },
      this.clone,
      repo.remote,
    );
  }

  static async create(files: Files = {}): Promise<Fixture> {
    const folder = await mkdtemp(join(tmpdir(), 'landq-workspaces-'));
    return new Fixture(folder, await TestRepo.create(folder, files), await openWorkArea(folder));
  }

  /** Checks out a branch of the remote, as if it were a candidate on the target. */
  async checkOut(branch = 'main', sandbox: SandboxMode = 'off'): Promise<Workspace> {
    const [head, target] = [await this.repo.tip(branch), await this.repo.tip()];
    await new Remote(this.repo.remote, this.clone, { timeoutMs: 60_000 }).fetch([
      { sha: head },
      { sha: target },
    ]);
    return this.checkouts.create({ head, target, branch: 'main', sandbox });
  }

  remove = (): Promise<void> => removeFolder(this.folder);
}

/** Runs a command, and returns its output. It throws if the command fails. */
export async function outputOf(workspace: Workspace, command: string): Promise<string> {
  let output = '';
  const result = await workspace.run({
    command,
    timeoutMs: 60_000,
    onOutput: (chunk) => (output += chunk.toString()),
  });
  if (!succeeded(result)) throw new Error(`${command} failed: ${output}`);
  return output.trim();
}
