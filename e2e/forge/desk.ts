import { randomUUID } from 'node:crypto';
import { parseConfig, type QueueConfig } from '@landq/config';
import {
  type Forge,
  inspectForge,
  openForge,
  type Pusher,
  readiness,
  readTerms,
  refusalToMerge,
  type Terms,
} from '@landq/forges';
import { stringify } from 'yaml';
import type { SceneOptions } from './scene';
import type { Stage } from './stage';

/** Runs landq's judgement of one repository in this process, which is far quicker than a whole landq. */
export class Desk {
  private readonly confirmed = new Map<string, string[]>();

  private constructor(
    readonly config: QueueConfig & { forge: object },
    readonly forge: Forge,
  ) {}

  /** With `appKey`, landq acts as a GitHub App. */
  static async open(stage: Stage, { queue, forge }: SceneOptions = {}, appKey?: string): Promise<Desk> {
    // Each desk is an account of its own, so that none waits for another's writes.
    const name = `KEY_${randomUUID().replaceAll('-', '')}`;
    const identity = appKey ? { app: { id: name, privateKeyEnv: name } } : { tokenEnv: name };
    const main = {
      repo: `${stage.url}/${stage.name}.git`,
      build: { command: 'true' },
      ...queue,
      forge: { type: stage.type, url: stage.url, repo: stage.name, ...identity, ...forge },
    };
    const config = parseConfig(stringify({ queues: { main } }), 'landq.yaml').queues.main as Desk['config'];
    return new Desk(config, await openForge(config.forge, { [name]: appKey ?? stage.token }, 60_000));
  }

  terms = (): Promise<Terms> => readTerms(this.forge, this.config, 'main');

  /** What `landq doctor` says of the forge that is not ok. */
  async flaws(pusher?: Pusher): Promise<string[]> {
    return (await inspectForge(await this.terms(), 'main', this.config, pusher))
      .filter(({ level }) => level !== 'ok')
      .map(({ level, message, fix }) => `${level}: ${message} ${fix}`);
  }

  refusalOf = async (user: string): Promise<string | undefined> => refusalToMerge(await this.terms(), user);

  /** Returns `ready`, or else what the pull request waits on or why it has ended. */
  async judge(number: number): Promise<string> {
    const pull = await this.forge.pull(number);
    const { sha = '', base = '' } = pull ?? {};
    const pin = {
      number,
      sha,
      base,
      strategy: this.config.strategy,
      beneath: [],
      keptApprovals: async () => [],
      standingOrder: async () => undefined,
      confirmed: {
        read: async () => this.confirmed.get(sha) ?? [],
        store: async (rules: string[]) => void this.confirmed.set(sha, rules),
      },
    };
    const state = await readiness(await this.terms(), pin, pull);
    if (state.kind === 'ended') return `ended: ${state.ending.reason.message}`;
    return state.kind === 'waiting' ? `${state.for}: ${state.on}` : 'ready';
  }
}
