import { randomUUID } from 'node:crypto';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Command, type CommandResult, runCommand } from '@landq/processes';
import { removeFolder } from './files';
import { type SandboxMode, sandboxPrefix } from './sandbox';
import { restoreWorkArea, type WorkArea } from './work-area';

/** What all of a worker's workspaces have in common. */
export interface WorkspaceHost {
  area: WorkArea;
  /** The files and folders that a sandbox hides, such as the data folder. */
  hidden: string[];
  /** The environment of every command. It must hold no secret. */
  env: NodeJS.ProcessEnv;
}

/** `env` is added to the host's environment. */
export type WorkspaceCommand = Omit<Command, 'cwd' | 'env' | 'prefix'> & { env?: NodeJS.ProcessEnv };

/** A new folder for one use, with a temporary folder of its own, in which commands run in the sandbox. */
export class Workspace {
  /** The commands' working directory. Its parent is the workspace's too, so `..` is not shared with others. */
  readonly dir: string;
  private readonly tmp: string;

  private constructor(
    private readonly host: WorkspaceHost,
    readonly sandbox: SandboxMode,
    private readonly root: string,
  ) {
    this.dir = join(root, 'repo');
    this.tmp = join(root, 'tmp');
  }

  static async create(host: WorkspaceHost, sandbox: SandboxMode): Promise<Workspace> {
    await restoreWorkArea(host.area);
    const workspace = new Workspace(host, sandbox, await mkdtemp(`${host.area.dir}/`));
    await Promise.all([mkdir(workspace.dir), mkdir(workspace.tmp)]);
    return workspace;
  }

  /** Makes another, empty workspace with the same sandbox. */
  createSibling(): Promise<Workspace> {
    return Workspace.create(this.host, this.sandbox);
  }

  async run({ env, ...command }: WorkspaceCommand): Promise<CommandResult> {
    const { host, sandbox, tmp } = this;
    // Under `strict` the home folder is read-only, and package managers fail if they cannot write a cache.
    const caches = sandbox === 'strict' && {
      XDG_CACHE_HOME: join(tmp, 'cache'),
      npm_config_cache: join(tmp, 'npm'),
    };
    return runCommand({
      ...command,
      cwd: this.dir,
      env: { ...host.env, TMPDIR: tmp, ...caches, ...env },
      prefix: await sandboxPrefix(sandbox, [...host.hidden, host.area.shared], [this.dir, tmp]),
    });
  }

  /** Writes a new file that commands can read, outside their working directory, and returns its path. */
  async writeScratchFile(text: string): Promise<string> {
    const file = join(this.tmp, `landq-${randomUUID()}`);
    // An earlier command may have emptied its temporary folder, or removed it.
    await mkdir(this.tmp, { recursive: true });
    await writeFile(file, text, { flag: 'wx' });
    return file;
  }

  /** It does not throw. What cannot be removed now is removed with the work area. */
  async remove(): Promise<void> {
    await removeFolder(this.root).catch(() => undefined);
  }
}
