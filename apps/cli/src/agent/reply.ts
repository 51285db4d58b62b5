import type { RpcResults, TranscriptRow } from '@landq/contracts';
import { describeBlock, EXIT, type NextEvent, print, sanitize } from '../terminal';
import type { ConnectedAgent } from './connect';
import { permissionPrinter } from './permission-printer';

type Sent = RpcResults['agent.sendMessage'];

/** No reply will come, because the turn failed or the message was removed. */
class NoReply extends Error {}

/**
 * Waits until the message is in the transcript, and returns the ID of its turn.
 * Queued messages that are delivered together share the turn of the first one.
 */
async function waitForTurn(sent: Sent, nextEvent: NextEvent): Promise<string> {
  const id = sent.queued ? sent.queuedMessage.id : sent.messageId;
  let wasQueued = false;
  for (;;) {
    const { type, data } = await nextEvent();
    if (type === 'agent:message' && (data.queuedMessageId ?? data.messageId) === id) return data.turnId;
    if (type === 'agent:failed' && sent.queued) throw new NoReply(data.error);
    if (type !== 'agent:queue:updated') continue;
    const isQueued = data.queue.some((entry) => entry.id === id);
    if (wasQueued && !isQueued) throw new NoReply('The message was removed from the queue.');
    wasQueued = isQueued;
  }
}

/** Prints the reply to a message as it streams. */
export async function awaitReply(
  connection: ConnectedAgent,
  sent: Sent,
  nextEvent: NextEvent,
  options: { json?: boolean },
): Promise<void> {
  try {
    const turnId = await waitForTurn(sent, nextEvent);
    const printRequests = permissionPrinter(connection.agentId, (text) => console.error(`\n${text}`));
    let reply = '';
    let questionsRowId = '';
    for (;;) {
      const { type, data } = await nextEvent();
      if (type === 'agent:failed') throw new NoReply(data.error);
      if (type === 'agent:updated') questionsRowId = data.pendingQuestionsMessageId ?? questionsRowId;
      if (type === 'agent:permissions') printRequests(data.pending);
      if (type === 'chat:stream:delta') {
        reply += data.content;
        if (!options.json) process.stdout.write(sanitize(data.content));
      }
      if (type !== 'agent:stream:end' || !data.stopReason) continue;

      const questions = questionsRowId ? await questionsIn(connection, questionsRowId) : [];
      const result = { turnId, stopReason: data.stopReason, reply, questions };
      return print(options, result, () => ['', ...questions.map(describeBlock)].join('\n'));
    }
  } catch (error) {
    if (!(error instanceof NoReply)) throw error;
    console.error(`landq: ${sanitize(error.message)}`);
    process.exitCode = EXIT.unsuccessful;
  }
}

export type QuestionBlock = Extract<TranscriptRow['contentBlocks'][number], { type: 'question' }>;

export async function questionsIn({ rpc, agentId }: ConnectedAgent, rowId: string): Promise<QuestionBlock[]> {
  let nextToken: string | undefined;
  do {
    const page = await rpc.call('agent.getConversation', { agentId, nextToken });
    const row = page.messages.find(({ id }) => id === rowId);
    if (row) return row.contentBlocks.filter((block) => block.type === 'question');
    nextToken = page.nextToken ?? undefined;
  } while (nextToken);
  return [];
}
