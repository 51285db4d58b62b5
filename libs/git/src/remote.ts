import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { TransientFault } from '@landq/faults';
import pLimit from 'p-limit';
import type { Clone } from './clone';
import { type GitResult, withoutCredentials } from './run';

export interface RemoteOptions {
  timeoutMs: number;
  /** The value of an HTTP Authorization header, asked for at each call since tokens expire. */
  authorization?: () => Promise<string | undefined>;
}

export interface Want {
  sha: string;
  /** Where it was seen, for a server that only hands out what its refs reach. */
  ref?: string | null;
}

export interface LeasedMove {
  ref: string;
  sha: string;
  lease: string;
}

export type PushResult =
  | { kind: 'pushed' }
  /** The ref was not where the lease said. */
  | { kind: 'moved' }
  | { kind: 'refused'; message: string }
  /** Nobody knows: it may have taken effect, or still be under way. */
  | { kind: 'unanswered'; message: string };

const NOT_THERE = /not our ref|unadvertised object|couldn't find remote ref|no such remote ref/;
const DENIED = /error: 40[13]|permission to .* denied|not allowed to push|authentication failed|read.only/i;
const FETCH_PATIENCE = 10;
const MARK_EVERY_MS = 10_000;
const TIP_REF = 'refs/landq/target';

/** What the remote or git said, on one line. */
function quote(stderr: string): string {
  const lines = stderr.split(/[\r\n]+/).map((line) => line.replace(/^(remote|fatal|error): ?/, '').trim());
  const noise = /^(failed to push some refs|hint:|Please make sure you have|and the repository exists|$)/;
  return lines
    .filter((line) => !noise.test(line))
    .join('; ')
    .slice(0, 1_000);
}

export class Remote {
  private readonly listings = new Map<
    string,
    { running?: Promise<unknown>; next?: Promise<Map<string, string>> }
  >();
  private readonly oneFetchAtATime = pLimit(1);
  private markedAt = -Infinity;

  constructor(
    readonly url: string,
    private readonly clone: Clone,
    private readonly options: RemoteOptions,
  ) {}

  private async call(args: string[], input?: string, patience = 1): Promise<GitResult> {
    await this.clone.open();
    const header = await this.options.authorization?.();
    // Through the environment, since a command line is visible to every user of the machine.
    const env = header
      ? {
          GIT_CONFIG_COUNT: '1',
          GIT_CONFIG_KEY_0: 'http.extraHeader',
          GIT_CONFIG_VALUE_0: `Authorization: ${header}`,
        }
      : undefined;
    return this.clone.tryGit(args, { input, env, timeoutMs: this.options.timeoutMs * patience });
  }

  private unreachable({ stderr }: GitResult): TransientFault {
    return new TransientFault(`the remote ${withoutCredentials(this.url)} cannot be read: ${quote(stderr)}`);
  }

  /** The branch that the remote's HEAD names, as a full ref. */
  async defaultBranch(): Promise<string | undefined> {
    const result = await this.call(['ls-remote', '--symref', '--', this.url, 'HEAD']);
    if (result.code !== 0) throw this.unreachable(result);
    return /^ref: (\S+)\tHEAD$/m.exec(result.stdout)?.[1];
  }

  /**
   * Where refs stand now, tags peeled; it holds at least those of the full refs `names` that exist. Callers that
   * arrive during a read share the next one, so none gets an answer from before it asked.
   */
  refs(names: string[]): Promise<Map<string, string>> {
    const spaces = new Set(names.map((name) => /^refs\/(heads|tags)\//.exec(name)?.[1]));
    const flags = spaces.has(undefined) ? [] : [...spaces].sort().map((space) => `--${space}`);
    const listing = this.listings.get(flags.join()) ?? {};
    this.listings.set(flags.join(), listing);

    return (listing.next ??= Promise.allSettled([listing.running]).then(() => {
      listing.next = undefined;
      return (listing.running = this.list(flags));
    }));
  }

  private async list(flags: string[]): Promise<Map<string, string>> {
    const result = await this.call(['ls-remote', ...flags, '--', this.url]);
    if (result.code !== 0) throw this.unreachable(result);
    const refs = new Map<string, string>();
    for (const line of result.stdout.split('\n')) {
      const [sha, name] = line.split('\t');
      if (sha && name) refs.set(name.replace(/\^\{\}$/, ''), sha);
    }
    return refs;
  }

  /** Brings commits into the clone, in one call where it can, and answers those that the remote no longer has. */
  async fetch(wants: Want[]): Promise<Set<string>> {
    await this.clone.open();
    const absent = (): Want[] => wants.filter(({ sha }) => !this.clone.present.has(sha));
    if (absent().length > 0) await this.oneFetchAtATime(() => this.fetchAbsent(absent()));
    return new Set(absent().map(({ sha }) => sha));
  }

  private async fetchAbsent(wants: Want[]): Promise<void> {
    const [first] = wants;
    if (!first) return;
    if (await this.fetchSpecs([...new Set(wants.map(({ sha }) => sha))])) {
      for (const { sha } of wants) this.clone.present.set(sha, true);
    } else if (wants.length > 1) {
      await this.fetchAbsent(wants.slice(0, wants.length >> 1));
      await this.fetchAbsent(wants.slice(wants.length >> 1));
    } else if (
      first.ref &&
      (await this.fetchSpecs([first.ref])) &&
      (await this.clone.commitNamed(first.sha))
    ) {
      this.clone.present.set(first.sha, true);
    }
  }

  /** Answers false when the remote lacks one of them. */
  private async fetchSpecs(specs: string[]): Promise<boolean> {
    const flags = [
      '--quiet',
      '--no-tags',
      '--no-write-fetch-head',
      '--no-auto-gc',
      '--no-recurse-submodules',
    ];
    const input = `${specs.join('\n')}\n`;
    const result = await this.call(['fetch', ...flags, '--stdin', '--', this.url], input, FETCH_PATIENCE);
    if (result.code !== 0 && !NOT_THERE.test(result.stderr)) throw this.unreachable(result);
    return result.code === 0;
  }

  /** The commit that a whole or shortened ID names on the remote. */
  async findCommit(id: string): Promise<string | undefined> {
    if (id.length === 40) await this.fetch([{ sha: id }]);
    else await this.fetch([...(await this.refs(['refs/heads/']))].map(([ref, sha]) => ({ ref, sha })));
    return this.clone.commitNamed(id);
  }

  /** Keeps a ref near the tip, so that later fetches bring only what is new. Failing to costs only time. */
  async markTip(tip: string): Promise<void> {
    if (performance.now() - this.markedAt < MARK_EVERY_MS) return;
    this.markedAt = performance.now();
    const { code } = await this.clone.tryGit(['update-ref', TIP_REF, tip]);
    if (code !== 0) await rm(join(this.clone.dir, `${TIP_REF}.lock`), { force: true });
  }

  /**
   * Moves `ref` to `sha`, or with `sha` null deletes it, only if it stands at `lease` (`''`: it does not exist).
   * A lease also allows a rewind, so ancestry is the caller's to check. With no lease the push is forced.
   * The refs in `along` move with it, or none does.
   */
  async push(ref: string, sha: string | null, lease?: string, along: LeasedMove[] = []): Promise<PushResult> {
    const force = lease === undefined ? '--force' : `--force-with-lease=${ref}:${lease}`;
    const { code, stdout, stderr } = await this.send(
      [force, ...along.flatMap((move) => ['--atomic', `--force-with-lease=${move.ref}:${move.lease}`])],
      [`${sha ?? ''}:${ref}`, ...along.map((move) => `${move.sha}:${move.ref}`)],
    );
    if (code === 0) return { kind: 'pushed' };

    const verdict = /^!\t[^\t]*\t\[(rejected|remote rejected)\] ?(.*)$/m.exec(stdout);
    const message = [quote(stderr), verdict?.[2]].filter(Boolean).join(' ');
    if (verdict?.[1] === 'rejected') return { kind: 'moved' };
    return { kind: verdict || DENIED.test(stderr) ? 'refused' : 'unanswered', message };
  }

  async deleteRefs(refs: string[]): Promise<void> {
    const result = await this.send(
      ['--force'],
      refs.map((ref) => `:${ref}`),
    );
    if (result.code !== 0)
      throw new TransientFault(`the remote did not delete a ref: ${quote(result.stderr)}`);
  }

  private send(flags: string[], specs: string[]): Promise<GitResult> {
    const plain = ['--porcelain', '--no-verify', '--no-follow-tags', '--recurse-submodules=no'];
    return this.call(['push', ...plain, ...flags, '--', this.url, ...specs]);
  }
}
