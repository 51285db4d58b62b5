import type { RpcClient } from '@landq/client';
import { AGENT_LIMITS, type AgentEvent, type RpcResults, type TranscriptRow } from '@landq/contracts';
import { EXIT } from '../exit';
import { plain, print } from '../output';
import { describeBlock } from './describe';
import type { Reached } from './reach';

/** Up to `limit` of the latest rows with a `seq` over `after`, oldest first. */
export async function latestRows(
  rpc: RpcClient,
  agentId: string,
  limit: number,
  after = 0,
): Promise<TranscriptRow[]> {
  const rows: TranscriptRow[] = [];
  let nextToken: string | undefined;
  do {
    const size = Math.min(limit - rows.length, after > 0 ? 10 : AGENT_LIMITS.pageSize);
    const page = await rpc.call('agent.getConversation', { agentId, limit: size, nextToken });
    rows.unshift(...page.messages);
    nextToken = page.nextToken ?? undefined;
  } while (nextToken && rows.length < limit && Number(rows[0]?.seq) > after);
  return rows.filter(({ seq }) => seq > after);
}

/** An agent's events from now on. Reading past the end of the connection throws its cause. */
export async function eventsOf({ rpc, workspaceId, agentId }: Reached): Promise<() => Promise<AgentEvent>> {
  const unread: AgentEvent[] = [];
  let wake = (): void => undefined;
  let ended: Error | undefined;
  void rpc.closed.then((cause) => {
    ended = cause;
    wake();
  });
  await rpc.subscribe({ workspaceId, eventTypes: ['agent:*', 'chat:*'] }, (event) => {
    if (event.data.agentId === agentId) unread.push(event);
    wake();
  });
  return async () => {
    for (;;) {
      const event = unread.shift();
      if (event) return event;
      if (ended) throw ended;
      await new Promise<void>((resolve) => (wake = resolve));
    }
  };
}

/** Shows the latest rows, and then each new one, until `show` answers true. */
export async function followRows(
  reached: Reached,
  limit: number,
  show: (row: TranscriptRow) => unknown,
): Promise<void> {
  const next = await eventsOf(reached);
  for (let after = 0, most = limit; ; most = Infinity) {
    for (const row of await latestRows(reached.rpc, reached.agentId, most, after)) {
      if (show(row) === true) return;
      after = row.seq;
    }
    while (!['agent:message', 'agent:stream:end'].includes((await next()).type));
  }
}

type Sent = RpcResults['agent.sendMessage'];

/** Waits until the message has a row, and answers the turn that it is in. In a flush, that is the first entry's. */
async function turnOf(sent: Sent, next: () => Promise<AgentEvent>): Promise<string> {
  const id = sent.queued ? sent.queuedMessage.id : sent.messageId;
  for (let seen = false; ;) {
    const { type, data } = await next();
    if (type === 'agent:message' && (data.queuedMessageId ?? data.messageId) === id) return data.turnId;
    if (type === 'agent:failed' && sent.queued) throw new Abandoned(data.error);
    if (type !== 'agent:queue:updated') continue;
    const listed = data.queue.some((entry) => entry.id === id);
    if (seen && !listed) throw new Abandoned('The message was removed from the queue.');
    seen = listed;
  }
}

class Abandoned extends Error {}

/** Prints the reply to a message as it streams. */
export async function awaitReply(
  reached: Reached,
  sent: Sent,
  next: () => Promise<AgentEvent>,
  options: { json?: boolean },
): Promise<void> {
  try {
    const turnId = await turnOf(sent, next);
    let reply = '';
    for (let asked = ''; ;) {
      const { type, data } = await next();
      if (type === 'agent:failed') throw new Abandoned(data.error);
      if (type === 'agent:updated') asked = data.pendingQuestionsMessageId ?? asked;
      if (type === 'chat:stream:delta') {
        reply += data.content;
        if (!options.json) process.stdout.write(plain(data.content));
      }
      if (type !== 'agent:stream:end' || !data.stopReason) continue;

      const questions = asked ? await questionsIn(reached, asked) : [];
      const result = { turnId, stopReason: data.stopReason, reply, questions };
      return print(options, result, () => ['', ...questions.map(describeBlock)].join('\n'));
    }
  } catch (error) {
    if (!(error instanceof Abandoned)) throw error;
    console.error(`landq: ${plain(error.message)}`);
    process.exitCode = EXIT.didNotLand;
  }
}

export type QuestionBlock = Extract<TranscriptRow['contentBlocks'][number], { type: 'question' }>;

export async function questionsIn({ rpc, agentId }: Reached, rowId: string): Promise<QuestionBlock[]> {
  let nextToken: string | undefined;
  do {
    const page = await rpc.call('agent.getConversation', { agentId, nextToken });
    const row = page.messages.find(({ id }) => id === rowId);
    if (row) return row.contentBlocks.filter((block) => block.type === 'question');
    nextToken = page.nextToken ?? undefined;
  } while (nextToken);
  return [];
}
