// An Agent Client Protocol agent that does what each line of a message says, and repeats any other line.
// Its one argument is a folder, where it finds gates and keeps a record of what it has heard.
import { execSync } from 'node:child_process';
import { appendFileSync, existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';

// Only `require` can take packages from the tests' pack, which loads much faster.
const require = createRequire(import.meta.url);
const { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } = require('@agentclientprotocol/sdk');

const folder = process.argv[2];
const isOpen = (gate) => existsSync(join(folder, `open-${gate}`));
let server, tools, cancelled, signedIn, stopReason;

async function connectTools() {
  const { Client } = require('@modelcontextprotocol/client');
  const { StdioClientTransport } = require('@modelcontextprotocol/client/stdio');
  const client = new Client({ name: 'scripted', version: '1' });
  const env = Object.fromEntries(server.env.map(({ name, value }) => [name, value]));
  await client.connect(new StdioClientTransport({ ...server, env }));
  return client;
}

async function askPermission(toolCall, { say, client, sessionId }) {
  const options = ['allow_always', 'allow_once', 'reject_once'].map((id) => ({
    optionId: id,
    name: id,
    kind: id,
  }));
  await say(
    (await client.request('session/request_permission', { sessionId, toolCall, options })).outcome.optionId,
  );
}

const STEPS = {
  /** Waits for a gate or a cancel. */
  async hold(gate, { say }) {
    await say(`holding ${gate}`);
    while (!isOpen(gate) && !cancelled) await delay(10);
  },
  /** Waits for a gate, and then goes on even if it was cancelled meanwhile. */
  async slow(gate, { say }) {
    await say(`holding ${gate}`);
    while (!isOpen(gate)) await delay(10);
    cancelled = false;
  },
  report: (update, { client, sessionId }) =>
    client.notify('session/update', { sessionId, update: JSON.parse(update) }),
  say: (text, { say }) => say(JSON.parse(text)),
  end: (reason) => void (stopReason = reason),
  async deaf(_, { say }) {
    await say('deaf');
    await new Promise(() => {});
  },
  /** These two fail until their gate is open. */
  async crash(gate, { say }) {
    if (isOpen(gate)) return say('survived');
    await say('crashing');
    process.stderr.write(`out of luck ${process.env.MODEL_KEY}\n`, () => process.exit(7));
    await new Promise(() => {});
  },
  async refuse(gate, { say }) {
    if (!isOpen(gate)) throw new RequestError(-32000, 'rate limit reached');
    await say('served');
  },
  sh: (command, { say }) => say(execSync(command, { encoding: 'utf8' }).trim()),
  server: (_, { say }) => say(JSON.stringify(server)),
  async tool(call, { say }) {
    const [, name, json = '{}'] = /^(\w+) ?(.+)?$/.exec(call);
    const client = await (tools ??= connectTools());
    if (name === 'list') return say((await client.listTools()).tools.map((tool) => tool.name).join());
    const { content, isError } = await client.callTool({ name, arguments: JSON.parse(json) });
    const result = `${isError ? 'refused: ' : ''}${content[0].text}`;
    appendFileSync(join(folder, 'results'), `${JSON.stringify(result)}\n`);
    await say(result);
  },
  permit(call, turn) {
    const [, kind, title] = /^(\w+) ?(.+)?$/.exec(call);
    return askPermission({ toolCallId: call, kind, title }, turn);
  },
  request: (toolCall, turn) => askPermission(JSON.parse(toolCall), turn),
  /** Waits for a gate, and says nothing. */
  async think(gate) {
    while (!isOpen(gate) && !cancelled) await delay(10);
  },
};

async function takeTurn({ params: { sessionId, prompt }, client }) {
  cancelled = false;
  stopReason = 'end_turn';
  const texts = prompt.map(({ text }) => text);
  const briefing = texts[0].startsWith('<landq-briefing>') ? texts.shift() : undefined;
  appendFileSync(
    join(folder, 'heard'),
    `${JSON.stringify({ mark: process.env.AGENT_PROCESS_MARK, briefing, texts })}\n`,
  );
  const say = (line) =>
    client.notify('session/update', {
      sessionId,
      update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: `${line}\n` } },
    });
  for (const line of texts.flatMap((text) => text.split('\n'))) {
    const [, word, rest] = /^(\w*) ?(.*)$/s.exec(line);
    if (cancelled) break;
    await (Object.hasOwn(STEPS, word) ? STEPS[word](rest, { say, client, sessionId }) : say(`heard ${line}`));
  }
  return { stopReason: cancelled ? 'cancelled' : stopReason };
}

agent({ name: 'scripted' })
  .onRequest('initialize', () => ({
    protocolVersion: PROTOCOL_VERSION,
    authMethods: [{ id: 'api-key', name: 'Key' }],
  }))
  .onRequest('authenticate', ({ params }) => void (signedIn = params.methodId === 'api-key'))
  .onRequest('session/new', ({ params }) => {
    if (process.env.MODEL_KEY && !signedIn) throw RequestError.authRequired();
    [server] = params.mcpServers;
    return { sessionId: 'only' };
  })
  .onRequest('session/prompt', takeTurn)
  .onNotification('session/cancel', () => void (cancelled = true))
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
// It does not leave when its input ends, so that tests can tell that landq ended it.
setInterval(() => {}, 60_000);
