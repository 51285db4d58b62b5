import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Command, type CommandResult, succeeded } from '@landq/processes';
import { type Access, commandRules, userRules, type WorkspaceHost } from './access';
import { inheritedFrom, proxiesIn } from './environment';
import { removeFolder } from './files';
import { homesOf, makeHome } from './home/home';
import { readRegistries, type Registries } from './home/registries';
import { pathsOfProgram, toolPaths } from './home/tools';
import { type Confinement, prefixFor, runConfined } from './confine/launch';
import type { Rule } from './confine/mounts';
import { loopbackPortsOf } from './confine/network';
import { Layer } from './layers/layer';
import type { Overlay } from './layers/overlay';
import { restoreWorkArea } from './work-area';

/** `env` is added to the workspace's environment. */
export type WorkspaceCommand = Omit<Command, 'cwd' | 'env' | 'prefix'> & { env?: NodeJS.ProcessEnv };

/** An empty file that only landq knows of. If it is gone, something outside has deleted the workspace. */
const MARKER = 'in-use';

/** Tests that make commits need an identity. The rule for pushes is for machines that have no sandbox. */
const gitConfig = (origin?: string): string =>
  '[user]\nname = landq\nemail = landq@localhost\n' +
  (origin ? `[url "a-build-may-not-push://"]\npushInsteadOf = ${JSON.stringify(origin)}\n` : '');

/** A folder in which commands run in the sandbox, with a home and a temporary folder that are made for one use. */
export class Workspace {
  /** It is set while the workspace shares its files with others. */
  overlay?: Overlay;
  private readonly home: string;
  private readonly tmp: string;
  private readonly registries: Registries;
  private readonly tools: string[];

  private constructor(
    private readonly host: WorkspaceHost,
    readonly access: Access,
    /** It holds `repo`, `home` and `tmp`, so `..` is not shared with other workspaces. */
    readonly root: string,
    /** The commands' working directory. With an overlay, landq finds there only what they have written. */
    readonly dir: string,
  ) {
    const homes = homesOf(host.userEnv);
    this.home = join(root, 'home');
    this.tmp = join(root, 'tmp');
    this.registries = readRegistries(host.userEnv, homes[0] ?? '/');
    // landq starts its own Node to read Nx's graph, and for an agent's tools.
    this.tools = [
      ...toolPaths(this.env, homes),
      ...pathsOfProgram(process.execPath),
      ...this.registries.certificates,
    ];
  }

  /** Without `dir`, commands get a new, empty folder, which is removed with the workspace. */
  static async create(host: WorkspaceHost, access: Access, dir?: string): Promise<Workspace> {
    await restoreWorkArea(host.area);
    const root = await mkdtemp(`${host.area.dir}/`);
    const workspace = new Workspace(host, access, root, dir ?? join(root, 'repo'));
    try {
      await writeFile(join(root, MARKER), '');
      const folders = [workspace.dir, workspace.tmp, ...access.writable.filter((path) => !existsSync(path))];
      await Promise.all(folders.map((folder) => mkdir(folder, { recursive: true })));
      workspace.makeHome(workspace.registries.publicFiles);
      return workspace;
    } catch (error) {
      await workspace.remove();
      throw error;
    }
  }

  /** Makes another, empty workspace with the same access. */
  createSibling(): Promise<Workspace> {
    return Workspace.create(this.host, this.access);
  }

  /** Says why the end of the last command says nothing about the commit, or returns nothing if it counts. */
  async whyVoid(ended: CommandResult): Promise<string | undefined> {
    const { overlay } = this;
    if (!existsSync(join(this.root, MARKER))) return 'its checkout was deleted while it ran';
    if (!overlay || ended.outcome === 'aborted') return undefined;
    if (!(await Layer.areIntact(overlay.layers)))
      return 'files that its checkout shares were changed or deleted';
    if (succeeded(ended) || !overlay.hasRefusedRename) return undefined;
    overlay.source.stopSharing();
    return 'it could not rename a shared folder, so checkouts are whole copies from now on';
  }

  /** Makes `dir` a whole checkout, which landq can read and move. No command may have written there yet. */
  async unshare(): Promise<void> {
    const { overlay } = this;
    if (!overlay) return;
    if (readdirSync(this.dir).length > 0) throw new Error('a checkout that is in use cannot be made whole');
    this.overlay = undefined;
    await overlay.source.copyTo(this.dir).finally(() => overlay.release());
  }

  /** The secrets that commands are handed, which nothing stored may show. */
  get secrets(): string[] {
    const proxyLogins = proxiesIn(this.env).filter((url) => url.includes('@'));
    return [...Object.values(this.access.secrets), ...this.registries.secrets, ...proxyLogins];
  }

  /** A command's whole environment, apart from landq's own variables. */
  get env(): NodeJS.ProcessEnv {
    const { userEnv } = this.host;
    const HOME = this.access.sandbox === 'off' ? userEnv.HOME : this.home;
    return {
      // A container's variables are those of its image, which its tools need.
      ...(this.access.sandbox === 'container' ? userEnv : inheritedFrom(userEnv)),
      CI: 'true',
      HOME,
      TMPDIR: this.tmp,
      ...this.access.env,
      ...this.access.secrets,
    };
  }

  run(command: WorkspaceCommand): Promise<CommandResult> {
    const local = loopbackPortsOf([...proxiesIn(this.env), ...this.registries.urls]);
    const confinement = { ...this.confinement(), hostPorts: [...this.access.hostPorts, ...local] };
    const env = { ...this.env, ...command.env };
    return runConfined(confinement, { ...command, ...this.overlay?.listenTo(command), cwd: this.dir, env });
  }

  /** Runs a git command that needs the user's ssh keys or credential helpers. It must run none of a change's code. */
  async download(command: WorkspaceCommand): Promise<CommandResult> {
    // A set-up's key may name files that are downloaded, and landq reads those itself.
    await this.unshare();
    const { host, access } = this;
    const [rules, env] = access.isTrusted ? [() => userRules(host), host.userEnv] : [undefined, this.env];
    return runConfined(this.confinement([], rules), {
      ...command,
      cwd: this.dir,
      env: { ...env, TMPDIR: this.tmp, ...command.env },
    });
  }

  /**
   * Runs a command with the user's credentials for package registries. The home is new before and after it, so later
   * commands find none. `keep` may first take files from the one that it leaves.
   */
  async install(command: WorkspaceCommand, keep?: () => Promise<void>): Promise<CommandResult> {
    const { files, env, publicFiles } = this.registries;
    const { isTrusted } = this.access;
    await this.unshare();
    await this.renewHome(isTrusted ? files : publicFiles);
    try {
      const result = await this.run({
        ...command,
        env: { ...(isTrusted && env), ...this.env, ...command.env },
      });
      await keep?.();
      return result;
    } finally {
      await this.renewHome(publicFiles);
    }
  }

  /** The words that start a program here, on the machine's network. It may also read `readable`. */
  prefix(readable: string[] = []): Promise<string[]> {
    return prefixFor(this.confinement(readable));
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
    const { overlay } = this;
    this.overlay = undefined;
    await Promise.all([removeFolder(this.root).catch(() => undefined), overlay?.release()]);
  }

  private confinement(
    readable: string[] = [],
    rules = () => commandRules(this.host, this.access, this.tools, this.home),
  ): Confinement {
    const opened = readable.map((path): Rule => ({ path, kind: 'readable' }));
    const own = [
      this.ownFolder(this.dir, this.overlay?.foldersOf('repo')),
      this.ownFolder(this.home, this.overlay?.foldersOf('home')),
      this.ownFolder(this.tmp),
    ];
    return { mode: this.access.sandbox, rules: () => [...opened, ...rules(), ...own], scratch: this.root };
  }

  private ownFolder(path: string, layers: string[] = []): Rule {
    if (layers.length === 0) return { path, kind: 'writable' };
    return { path, kind: 'overlaid', layers, work: mkdtempSync(join(this.root, 'overlay-')) };
  }

  private makeHome(files: Map<string, string>): void {
    const { sandbox, readable, writable, origin } = this.access;
    // Under `off`, commands have the user's own home.
    if (sandbox === 'off') return void mkdirSync(this.home);
    makeHome(this.home, {
      files: new Map([['.gitconfig', gitConfig(origin)], ...files]),
      linked: [...this.tools, ...readable, ...writable],
      userHomes: homesOf(this.host.userEnv),
    });
  }

  private async renewHome(files: Map<string, string>): Promise<void> {
    await removeFolder(this.home);
    this.makeHome(files);
  }
}
