import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { TransientFault } from '@landq/faults';
import pLimit from 'p-limit';
import type { Clone } from './clone';
import { withoutCredentials, withoutSecretsOf } from './credentials';
import { addedSetting } from './environment';
import type { GitResult } from './run';
import { type Tags, tagsIn } from './tags';

export interface RemoteOptions {
  timeoutMs: number;
  /**
   * Returns the value of an HTTP Authorization header. It is called for each command, because tokens expire.
   */
  authorization?: () => Promise<string | undefined>;
}

/** A commit to fetch. */
export interface Want {
  sha: string;
  /** The ref on which the commit was seen. It is fetched instead if the server refuses a fetch by commit ID. */
  ref?: string | null;
  /** `sha` is the ID of an annotated tag. */
  isTag?: boolean;
}

export type PushResult =
  | { kind: 'pushed' }
  /** The ref was not where the lease said. */
  | { kind: 'moved' }
  | { kind: 'refused'; message: string }
  /** The outcome is unknown. The push may have failed, may have taken effect, or may still be under way. */
  | { kind: 'unanswered'; message: string };

const MISSING_ON_REMOTE = /not our ref|unadvertised object|couldn't find remote ref|no such remote ref/;
const DENIED = /error: 40[13]|permission to .* denied|not allowed to push|authentication failed|read.only/i;
const FETCH_TIMEOUT_FACTOR = 10;
const MARK_EVERY_MS = 10_000;
const TIP_REF = 'refs/landq/target';
const FETCHED_REF = 'refs/landq/fetched';
const TAGS_FRESH_MS = 60_000;
/** Up to this many tags cost little to list along with the branches. */
const FEW_TAGS = 1_000;

/** Returns git's error output as one line, without its boilerplate. */
function summarise(stderr: string): string {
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
  /** When each ref was last moved, and in which repository. */
  private readonly marks = new Map<string, { at: number; identity?: string }>();
  private lastTags?: { tags: Tags; listedAt: number };

  constructor(
    readonly url: string,
    private readonly clone: Clone,
    private readonly options: RemoteOptions,
  ) {}

  /** The value of the HTTP Authorization header that git is given, if there is one. */
  async authorization(): Promise<string | undefined> {
    return this.options.authorization?.();
  }

  private async call(args: string[], input?: string, timeoutFactor = 1): Promise<GitResult> {
    await this.clone.open();
    const header = await this.authorization();
    // The header is passed in the environment, because every user of the machine can see a command line.
    const env = header ? addedSetting('http.extraHeader', `Authorization: ${header}`) : undefined;
    const result = await this.clone.tryGit(args, {
      input,
      env,
      timeoutMs: this.options.timeoutMs * timeoutFactor,
    });
    return { ...result, stderr: withoutSecretsOf(this.url, result.stderr) };
  }

  private unreachable({ stderr }: GitResult): TransientFault {
    return new TransientFault(
      `the remote ${withoutCredentials(this.url)} cannot be read: ${summarise(stderr)}`,
    );
  }

  /** Returns the full ref of the branch that the remote's HEAD names. */
  async defaultBranch(): Promise<string | undefined> {
    const result = await this.call(['ls-remote', '--symref', '--', this.url, 'HEAD']);
    if (result.code !== 0) throw this.unreachable(result);
    return /^ref: (\S+)\tHEAD$/m.exec(result.stdout)?.[1];
  }

  /**
   * Returns a map from ref to commit, with tags peeled. It has each of the full refs in `names` that exists,
   * and may have others. Callers that arrive during one `ls-remote` share the next one, so that no caller
   * gets a result that is older than its call.
   */
  refs(names: string[]): Promise<Map<string, string>> {
    const namespaces = new Set(names.map((name) => /^refs\/(heads|tags)\//.exec(name)?.[1]));
    if (this.lastTags && this.lastTags.tags.all.length <= FEW_TAGS) namespaces.add('tags');
    const flags = namespaces.has(undefined)
      ? []
      : [...namespaces].sort().map((namespace) => `--${namespace}`);
    const listing = this.listings.get(flags.join()) ?? {};
    this.listings.set(flags.join(), listing);

    listing.next ??= Promise.allSettled([listing.running]).then(() => {
      listing.next = undefined;
      const running = this.list(flags);
      listing.running = running;
      return running;
    });
    return listing.next;
  }

  private async list(flags: string[]): Promise<Map<string, string>> {
    const listedAt = performance.now();
    const result = await this.call(['ls-remote', ...flags, '--', this.url]);
    if (result.code !== 0) throw this.unreachable(result);
    const hasTags = flags.length === 0 || flags.includes('--tags');
    if (hasTags && listedAt > (this.lastTags?.listedAt ?? -Infinity))
      this.lastTags = { tags: tagsIn(result.stdout), listedAt };
    const refs = new Map<string, string>();
    for (const line of result.stdout.split('\n')) {
      const [sha, name] = line.split('\t');
      if (sha && name) refs.set(name.replace(/\^\{\}$/, ''), sha);
    }
    return refs;
  }

  /**
   * Returns the remote's tags as they were last listed, which is at most a minute ago. While the remote cannot be read,
   * an older listing is used.
   */
  async tags(): Promise<Tags> {
    const last = this.lastTags;
    if (!last || performance.now() - last.listedAt > TAGS_FRESH_MS) {
      await this.refs(['refs/tags/']).catch((error: unknown) => {
        if (!last) throw error;
        last.listedAt = performance.now();
      });
    }
    return this.lastTags?.tags ?? tagsIn('');
  }

  /** Fetches commits into the clone, in one call if it can, and returns those that the remote no longer has. */
  async fetch(wants: Want[]): Promise<Set<string>> {
    await this.clone.open();
    const identity = this.clone.identity();
    const absent = (): Want[] => wants.filter(({ sha }) => !this.clone.present.has(sha));
    const fetchAndMark = async (): Promise<void> => {
      const needed = absent();
      await this.fetchAbsent(needed);
      // Git tells the remote only of what its refs reach, so with no ref each fetch would bring the whole history.
      const fetched = needed.find(({ sha, isTag }) => !isTag && this.clone.present.has(sha));
      if (fetched) await this.mark(FETCHED_REF, fetched.sha);
    };
    if (absent().length > 0) await this.oneFetchAtATime(fetchAndMark);
    // A new clone lacks the commits that were fetched into the old one, though the remote has them.
    this.clone.assertStill(identity);
    return new Set(absent().map(({ sha }) => sha));
  }

  private async fetchAbsent(wants: Want[]): Promise<void> {
    const [first] = wants;
    if (!first) return;
    if (await this.fetchSpecs([...new Set(wants.map(({ sha }) => sha))])) {
      for (const { sha } of wants) this.clone.present.set(sha, true);
    } else if (wants.length > 1) {
      // One missing commit fails the whole fetch, so the list is halved until that commit is alone.
      const half = Math.floor(wants.length / 2);
      await this.fetchAbsent(wants.slice(0, half));
      await this.fetchAbsent(wants.slice(half));
    } else if (
      first.ref &&
      (await this.fetchSpecs([first.ref])) &&
      (await this.clone.commitNamed(first.sha))
    ) {
      this.clone.present.set(first.sha, true);
    }
  }

  /** Fetches commits or refs, and returns false if the remote lacks one of them. */
  private async fetchSpecs(specs: string[]): Promise<boolean> {
    const flags = [
      '--quiet',
      '--no-tags',
      '--no-write-fetch-head',
      '--no-auto-gc',
      '--no-recurse-submodules',
    ];
    const input = `${specs.join('\n')}\n`;
    const result = await this.call(
      ['fetch', ...flags, '--stdin', '--', this.url],
      input,
      FETCH_TIMEOUT_FACTOR,
    );
    if (result.code !== 0 && !MISSING_ON_REMOTE.test(result.stderr)) throw this.unreachable(result);
    return result.code === 0;
  }

  /** Returns the full ID of the commit that a full or shortened ID names on the remote. */
  async findCommit(id: string): Promise<string | undefined> {
    if (id.length === 40) await this.fetch([{ sha: id }]);
    else await this.fetch([...(await this.refs(['refs/heads/']))].map(([ref, sha]) => ({ ref, sha })));
    return this.clone.commitNamed(id);
  }

  /** Keeps a local ref near the target's tip, so that later fetches transfer only what is new. */
  markTip(tip: string): Promise<void> {
    return this.mark(TIP_REF, tip);
  }

  /** A failure only makes later fetches slower, so it is not reported. */
  private async mark(ref: string, sha: string): Promise<void> {
    const [last, identity] = [this.marks.get(ref), this.clone.identity()];
    if (last && last.identity === identity && performance.now() - last.at < MARK_EVERY_MS) return;
    this.marks.set(ref, { at: performance.now(), identity });
    const { code } = await this.clone.tryGit(['update-ref', ref, sha]);
    // The usual cause of a failure is a lock file that a killed git left behind.
    if (code !== 0) await rm(join(this.clone.dir, `${ref}.lock`), { force: true });
  }

  /**
   * Moves `ref` to `sha`, or deletes it if `sha` is null, provided that it now points at `lease`. A lease of
   * `''` means that the ref must not exist, and without a lease the push is forced. A lease also permits a
   * rewind, so the caller must check ancestry.
   */
  async push(ref: string, sha: string | null, lease?: string): Promise<PushResult> {
    const force = lease === undefined ? '--force' : `--force-with-lease=${ref}:${lease}`;
    const { code, stdout, stderr } = await this.gitPush([force], [`${sha ?? ''}:${ref}`]);
    if (code === 0) return { kind: 'pushed' };

    const rejection = /^!\t[^\t]*\t\[(rejected|remote rejected)\] ?(.*)$/m.exec(stdout);
    const message = [summarise(stderr), rejection?.[2]].filter(Boolean).join(' ');
    if (rejection?.[1] === 'rejected') return { kind: 'moved' };
    return { kind: rejection || DENIED.test(stderr) ? 'refused' : 'unanswered', message };
  }

  async deleteRefs(refs: string[]): Promise<void> {
    const result = await this.gitPush(
      ['--force'],
      refs.map((ref) => `:${ref}`),
    );
    if (result.code !== 0)
      throw new TransientFault(`the remote did not delete a ref: ${summarise(result.stderr)}`);
  }

  private gitPush(flags: string[], specs: string[]): Promise<GitResult> {
    const plain = ['--porcelain', '--no-verify', '--no-follow-tags', '--recurse-submodules=no'];
    return this.call(['push', ...plain, ...flags, '--', this.url, ...specs]);
  }
}
