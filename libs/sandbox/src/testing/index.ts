import { mkdirSync, readdirSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Clone, Remote } from '@landq/git';
import { succeeded } from '@landq/processes';
import { type Files, hasWholeSandbox, TestRepo, testWith } from '@landq/testing';
import { type Access, accessFor, type WorkspaceHost } from '../access';
import { Checkouts } from '../checkout/checkouts';
import { removeFolder } from '../files';
import { openWorkArea, type WorkArea } from '../work-area';
import type { Workspace } from '../workspace';

/** Returns `test` if checkouts are overlays here. */
export const testWithOverlays = (): ReturnType<typeof testWith> =>
  testWith(
    'pasta and bubblewrap 0.11 or later',
    `${hasWholeSandbox()} && bwrap --help | grep -q overlay-src`,
  );

/** A real remote, a clone of it and a work area, for this library's tests. */
export class Fixture {
  readonly checkouts: Checkouts;
  readonly dataDir: string;
  readonly clone: Clone;
  readonly remote: Remote;
  readonly host: WorkspaceHost;
  /** The home of the user who runs landq. */
  readonly home: string;
  /** A folder that commands may write to, and know as `$SHARED`. */
  readonly shared: string;
  /** Makes whole copies in place of overlays, as on a machine that has none. */
  isWhole = false;

  private constructor(
    readonly folder: string,
    readonly repo: TestRepo,
    readonly area: WorkArea,
  ) {
    this.dataDir = join(folder, 'data');
    this.clone = new Clone(join(this.dataDir, 'clone.git'));
    this.home = join(folder, 'home');
    this.shared = join(folder, 'shared');
    for (const dir of [this.home, this.shared]) mkdirSync(dir);
    const userEnv = { PATH: process.env.PATH, HOME: this.home };
    this.host = { area, hidden: [join(this.shared, 'secret'), this.dataDir], configFolder: folder, userEnv };
    this.remote = new Remote(repo.remote, this.clone, { timeoutMs: 60_000 });
    this.checkouts = new Checkouts(this.host, this.clone, repo.remote, this.remote);
  }

  static async create(files: Files = {}): Promise<Fixture> {
    const folder = await mkdtemp(join(tmpdir(), 'landq-workspaces-'));
    return new Fixture(folder, await TestRepo.create(folder, files), await openWorkArea(folder));
  }

  /** Checks out a branch of the remote, as if it were a candidate on the target. */
  async checkOut(branch = 'main', more: Partial<Access> = {}): Promise<Workspace> {
    const [head, target] = [await this.repo.tip(branch), await this.repo.tip()];
    await this.remote.refs(['refs/heads/main']);
    await this.remote.fetch([{ sha: head }, { sha: target }]);
    const section = { env: { SHARED: this.shared }, writable: [this.shared] };
    const access = { ...accessFor(this.host, section, { isTrusted: true }), ...more };
    return this.checkouts.create({ head, target, branch: 'main', access, isWhole: this.isWhole });
  }

  /** The folders of the layers that checkouts share. */
  layers(): string[] {
    return readdirSync(this.area.dir).flatMap((name) =>
      name.startsWith('layer-') ? join(this.area.dir, name) : [],
    );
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
