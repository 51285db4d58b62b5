import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Clone, git } from '@landq/git';
import { accessFor, Checkouts, removeFolder } from '@landq/sandbox';
import { type Analyser, createAnalyser, type ScopeSettings } from './analyser';

/** The content of each file by its path. A value of null deletes the file. */
type Files = Record<string, string | Buffer | null>;

/** A real repository for this library's tests. */
export class ScratchRepo {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'landq scopes-')));
  readonly dir = join(this.root, 'repo');
  readonly clone = new Clone(join(this.dir, '.git'));
  private readonly analysers: Analyser[] = [];

  /** Commits on top of `parent`; the first commit has none. */
  async commit(files: Files, parent?: string): Promise<string> {
    if (parent) await this.git('checkout', '--quiet', '--detach', parent);
    else await git(['init', '--quiet', '--template=', this.dir]);
    for (const [path, content] of Object.entries(files)) {
      const file = join(this.dir, path);
      mkdirSync(dirname(file), { recursive: true });
      if (content === null) rmSync(file);
      else writeFileSync(file, content);
    }
    await this.git('add', '--all');
    await this.git('commit', '--quiet', '--allow-empty', '--no-gpg-sign', '--message=edit');
    return this.git('rev-parse', 'HEAD');
  }

  analyser(
    settings: ScopeSettings,
    options: { env?: Record<string, string>; timeoutMs?: number; ignore?: string[] } = {},
  ): Analyser {
    const env = { SCRATCH: this.root, ...options.env };
    const dir = join(this.root, 'work');
    mkdirSync(dir, { recursive: true, mode: 0o700 });
    const userEnv = { PATH: process.env.PATH, HOME: this.root };
    const host = { area: { dir, shared: dir }, hidden: [], configFolder: this.root, userEnv };
    const checkouts = new Checkouts(host, this.clone, this.dir);
    // The tests' programs keep their counts in the scratch folder, and Nx is linked from this project.
    const opened = { env, writable: [this.root], readable: [join(__dirname, '../../../node_modules')] };
    const analyser = createAnalyser(settings, {
      clone: this.clone,
      checkouts,
      access: accessFor(host, opened, { isTrusted: true }),
      timeoutMs: options.timeoutMs,
      ignore: options.ignore,
    });
    this.analysers.push(analyser);
    return analyser;
  }

  async remove(): Promise<void> {
    await Promise.all(this.analysers.map((analyser) => analyser.close()));
    await removeFolder(this.root);
  }

  private git(...args: string[]): Promise<string> {
    return git(['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd: this.dir });
  }
}
