import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Connection, RpcClient } from '@landq/client';
import {
  type AgentEvent,
  type AgentEventType,
  type AgentView,
  type MessageMetadata,
  type QueuedMessage,
  type RpcMethod,
  type RpcParams,
  type RpcResults,
  textOf,
  type TranscriptRow,
} from '@landq/contracts';
import { findMarked } from '@landq/processes';
import { waitFor } from '@landq/testing';
import { WebSocket } from 'ws';
import { NODE_FLAGS, story, type StoryOptions, World } from '../../support';

/** The scripted agent loads its packages from here. */
const PROJECT = join(__dirname, '../../..');

type Section = Record<string, unknown>;
type EventOf<Type> = Extract<AgentEvent, { type: Type }>;

export function openRpc(connection: Connection): Promise<RpcClient> {
  // Every release takes the token in this header, and pins are made with releases.
  const headers = { authorization: `Bearer ${connection.token}` };
  /** One frame a tick, as in a browser, so that code which awaits an answer sees no event that came after it. */
  class OrderlySocket extends WebSocket {
    constructor(url: string) {
      super(url, { allowSynchronousEvents: false, headers });
    }
  }
  return RpcClient.connect(connection, OrderlySocket);
}

/** The folder through which a test steers the scripted agent's processes. */
export class Script {
  readonly folder = mkdtempSync(join(tmpdir(), 'landq-script-'));
  readonly command = [process.execPath, ...NODE_FLAGS, join(__dirname, 'scripted-agent.mjs'), this.folder];
  readonly provider = { command: this.command, writable: [this.folder], readable: [PROJECT] };

  open(gate: string): void {
    writeFileSync(join(this.folder, `open-${gate}`), '');
  }

  private recorded<Line>(name: string): Line[] {
    const lines = readFileSync(join(this.folder, name), { encoding: 'utf8', flag: 'a+' }).split('\n');
    return lines.slice(0, -1).map((line) => JSON.parse(line) as Line);
  }

  /** Every prompt that any process has been given. A mark stands for the process, whose ID differs in the sandbox. */
  get heard(): { mark: string; briefing?: string; texts: string[] }[] {
    return this.recorded('heard');
  }

  /** Every answer of landq's tools, also those that came after the turn had ended. */
  get results(): string[] {
    return this.recorded('results');
  }

  remove = (): Promise<void> => rm(this.folder, { recursive: true, force: true });
}

/** The IDs of an agent's process and of all that it has started. */
export const processesOf = (mark: string): Promise<number[]> => findMarked(`AGENT_PROCESS_MARK=${mark}`);

export const ended = (mark: string): Promise<boolean> =>
  waitFor("an agent's processes to end", async () => (await processesOf(mark)).length === 0);

/** One agent as a client on its own socket sees it. */
export class TestAgent {
  readonly events: AgentEvent[] = [];

  private constructor(
    readonly rpc: RpcClient,
    readonly id: string,
  ) {}

  static async watch(connection: Connection, id: string): Promise<TestAgent> {
    const agent = new TestAgent(await openRpc(connection), id);
    await agent.rpc.subscribe({ eventTypes: ['agent:*', 'chat:*'] }, (event) => {
      if (event.data.agentId === id) agent.events.push(event);
    });
    return agent;
  }

  static async create(world: World, provider = 'scripted', name?: string): Promise<TestAgent> {
    const rpc = await openRpc(world.api.connection);
    const { agent } = await rpc.call('agent.create', { workspaceId: 'main', provider, name });
    rpc.close();
    return TestAgent.watch(world.api.connection, agent.id);
  }

  call<Method extends RpcMethod>(
    method: Method,
    params?: Omit<RpcParams<Method>, 'agentId'>,
  ): Promise<RpcResults[Method]> {
    return this.rpc.call(method, { agentId: this.id, ...params } as RpcParams<Method>);
  }

  send = (content: string, more = {}): Promise<RpcResults['agent.sendMessage']> =>
    this.call('agent.sendMessage', { content, ...more });

  enqueue = async (content: string, messageMetadata?: MessageMetadata): Promise<QueuedMessage> =>
    (await this.call('agent.queueMessage', { content, messageMetadata })).queuedMessage;

  view = async (): Promise<AgentView> => (await this.call('agent.get')).agent;
  queue = async (): Promise<QueuedMessage[]> => (await this.call('agent.getQueue')).queue;

  async rows(role?: TranscriptRow['role']): Promise<TranscriptRow[]> {
    const rows: TranscriptRow[] = [];
    for (let nextToken: string | null | undefined; nextToken !== null;) {
      const page: RpcResults['agent.getConversation'] = await this.call('agent.getConversation', {
        limit: 200,
        nextToken,
      });
      rows.unshift(...page.messages);
      nextToken = page.nextToken;
    }
    return rows.filter((row) => !role || row.role === role);
  }

  texts = async (role?: TranscriptRow['role']): Promise<string[]> =>
    (await this.rows(role)).map((row) => textOf(row).trim());

  /** Waits for a status. By then this client has also received every earlier event. */
  until = (status: AgentView['status']): Promise<AgentView> =>
    waitFor(`${this.id} to be ${status}`, async () => {
      const view = await this.view();
      if (view.status === status) return view;
      throw new Error(`It is ${view.status}: ${view.error}`);
    });

  seen = <Type extends AgentEventType>(type: Type): EventOf<Type>['data'][] =>
    this.events.filter((event) => event.type === type).map(({ data }) => data as EventOf<Type>['data']);

  async streamed(text: string): Promise<void> {
    await waitFor(`${this.id} to say ${text}`, () =>
      this.seen('chat:stream:delta').some(({ content }) => content.includes(text)),
    );
  }

  /** Makes it busy until the gate opens, and forgets the events so far. */
  async hold(gate: string): Promise<void> {
    await this.send(`hold ${gate}`);
    await this.streamed(`holding ${gate}`);
    this.events.length = 0;
  }

  /** Sends a message, waits for the turn to end, and returns the agent's reply. */
  async does(script: string): Promise<string> {
    await this.send(script);
    await this.until('idle');
    const rows = await this.rows();
    const reply = rows[rows.findLastIndex((row) => textOf(row) === script) + 1];
    return reply ? textOf(reply).trim() : '';
  }
}

export interface AgentOptions extends StoryOptions {
  agents?: Section;
  /** By name, the keys of providers that all run the scripted agent unless they say otherwise. */
  providers?: Record<string, Section>;
}

export function withAgents(script: Script, options: AgentOptions = {}): StoryOptions {
  const providers = Object.fromEntries(
    Object.entries({ scripted: {}, ...options.providers }).map(([name, keys]) => [
      name,
      { ...script.provider, ...keys },
    ]),
  );
  return {
    ...options,
    config: (main) => ({ ...options.config?.(main), agents: { providers, ...options.agents } }),
  };
}

export function agentStory(
  options: AgentOptions,
  play: (world: World, script: Script) => Promise<void>,
): () => Promise<void> {
  return () => {
    const script = new Script();
    return story(withAgents(script, options), (world) => play(world, script))().finally(script.remove);
  };
}

/** One landq for a file whose tests each make their own agents. `end` answers the errors that it logged. */
export async function startShared(
  options: AgentOptions,
): Promise<{ world: World; script: Script; end(): Promise<string[]> }> {
  const script = new Script();
  const world = await World.create(withAgents(script, options));
  async function end(): Promise<string[]> {
    await world.destroy();
    await script.remove();
    return world.errors;
  }
  return { world: await world.start(), script, end };
}

/** Makes MySQL refuse the inserts that meet `condition`, until the function that it returns is called. */
export async function refuseInserts(
  world: World,
  table: string,
  condition: string,
): Promise<() => Promise<unknown>> {
  const { db } = world.store;
  await db.run(`CREATE TRIGGER refusal BEFORE INSERT ON ${table} FOR EACH ROW
    IF ${condition} THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'a planned refusal'; END IF`);
  return () => db.run('DROP TRIGGER refusal');
}
