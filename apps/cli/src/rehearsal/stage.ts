import { setTimeout as delay } from 'node:timers/promises';
import type { QueueClient } from '@landq/client';
import { isFinal, type RequestView } from '@landq/contracts';
import { messageOf } from '@landq/faults';
import type { Forge, Pull, Undo } from '@landq/forges';
import { type Clone, type Remote, writeCommit } from '@landq/git';

const POLL_MS = 500;

export interface Props {
  /** It names the queue and the label, and begins each branch's name. */
  name: string;
  forge: Forge;
  clone: Clone;
  remote: Remote;
  patienceMs: number;
  stopped: AbortSignal;
}

/** The branches and pull requests of one rehearsal. It writes to no others, and can take all of its own away. */
export class Stage {
  readonly forge: Forge;
  readonly name: string;
  readonly target: string;
  private readonly pulls: number[] = [];
  private readonly undos: Undo[] = [];

  constructor(private readonly props: Props) {
    ({ forge: this.forge, name: this.name } = props);
    this.target = this.branch('main');
  }

  branch = (name: string): string => `${this.name}/${name}`;

  refOf = async (ref: string): Promise<string | undefined> => (await this.props.remote.refs([ref])).get(ref);

  tipOf = (branch: string): Promise<string | undefined> => this.refOf(`refs/heads/${branch}`);

  /** Force-pushes a commit that adds one empty file. With no `base` it has no parent, and so no workflow to start. */
  async push(branch: string, file: string, base?: string): Promise<string> {
    const { clone, remote } = this.props;
    const parent = base && (await this.tipOf(base));
    if (parent) await remote.fetch([{ sha: parent }]);
    const entries = parent ? `${await clone.git(['ls-tree', parent])}\n` : '';
    const blob = await clone.git(['hash-object', '-w', '--stdin'], { input: '' });
    const tree = await clone.git(['mktree'], { input: `${entries}100644 blob ${blob}\t${file}\n` });
    const author = {
      name: 'landq',
      email: 'landq@localhost',
      date: `${Math.floor(Date.now() / 1000)} +0000`,
    };
    const sha = await writeCommit(clone, {
      tree,
      parents: parent ? [parent] : [],
      message: `Add ${file}`,
      author,
      committer: author,
    });
    const pushed = await remote.push(`refs/heads/${branch}`, sha);
    if ('message' in pushed) throw new Error(`the push to ${branch} failed: ${pushed.message}`);
    return sha;
  }

  /** Opens a pull request that adds the file `name`. */
  async open(name: string, base = this.target): Promise<Pull> {
    const head = this.branch(name);
    await this.push(head, name, base);
    const body = '`landq rehearse` opened this, and will close it.';
    const number = await this.forge.openPull({ head, base, title: `Rehearsal: ${name}`, body });
    this.pulls.push(number);
    return this.until(() => this.forge.pull(number));
  }

  undoLater(undo: Undo): void {
    this.undos.push(undo);
  }

  /** Reads until the result is accepted, and otherwise throws what it last was. */
  async until<Value>(
    read: () => Promise<Value | undefined>,
    accept: (value: Value) => unknown = Boolean,
    describe: (value: Value) => string = (value) => JSON.stringify(value),
  ): Promise<Value> {
    const { patienceMs, stopped } = this.props;
    for (const giveUpAt = Date.now() + patienceMs; ; await delay(POLL_MS, undefined, { signal: stopped })) {
      const value = await read();
      if (value !== undefined && accept(value)) return value;
      if (Date.now() > giveUpAt)
        throw new Error(`it stayed at ${value === undefined ? 'nothing' : describe(value)}`);
    }
  }

  /** Waits until the request of a pull request fits, and fails at once if it has ended otherwise. */
  async request(
    landq: QueueClient,
    { number }: Pull,
    fits: (request: RequestView) => unknown,
  ): Promise<RequestView> {
    const describe = ({ status, reason, waitingOn }: RequestView): string =>
      `${status}: ${reason?.message ?? waitingOn}`;
    const request = await this.until(
      async () => (await landq.requests()).items.find(({ changes }) => changes[0]?.pull?.number === number),
      (found) => fits(found) || isFinal(found.status),
      describe,
    );
    if (!fits(request)) throw new Error(`it was ${describe(request)}`);
    return request;
  }

  /** Returns what could not be taken away. */
  async clear(): Promise<string[]> {
    const { forge, remote } = this.props;
    const closings = this.pulls.toReversed().map((number) => async () => {
      if ((await forge.pull(number))?.state === 'open') await forge.close(number);
    });
    const deleteRefs = async (): Promise<void> => {
      const isOwn = (ref: string): boolean =>
        [`refs/heads/${this.name}/`, `refs/landq/${this.name}/`].some((start) => ref.startsWith(start));
      const refs = [...(await remote.refs(['refs/'])).keys()].filter(isOwn);
      if (refs.length > 0) await remote.deleteRefs(refs);
    };
    const faults: string[] = [];
    for (const step of [...this.undos, ...closings, deleteRefs])
      await step().catch((error: unknown) => faults.push(messageOf(error)));
    return faults;
  }
}
