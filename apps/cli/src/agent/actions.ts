import { buffer } from 'node:stream/consumers';
import { MessageContent, type MessageMetadata, type RpcParams, UserError } from '@landq/contracts';
import type { ClientOptions } from '../connect';
import { firstLine, print } from '../output';
import { describeAgents, describeBlock, describeQueue, describeRow } from './describe';
import { awaitReply, eventsOf, followRows, latestRows, questionsIn } from './follow';
import { reachAgent, type Reached, reachQueue } from './reach';

type Waiting = ClientOptions & { wait?: boolean };

export async function create(
  provider: string,
  options: ClientOptions & { name?: string; idempotencyKey?: string },
): Promise<void> {
  const { rpc, workspaceId } = await reachQueue(options);
  const { name, idempotencyKey } = options;
  const { agent } = await rpc.call('agent.create', { workspaceId, provider, name, idempotencyKey });
  print(options, agent, () => `${agent.id} (${firstLine(agent.name)}) is ${agent.status}`);
}

export async function list(options: ClientOptions): Promise<void> {
  const { rpc, workspaceId } = await reachQueue(options);
  print(options, (await rpc.call('agent.list', { workspaceId })).agents, describeAgents);
}

/** `-` is standard input. It is checked here, since a frame over the limit would only close the socket. */
async function contentOf(message: string): Promise<string> {
  let content = message;
  try {
    if (message === '-')
      content = new TextDecoder('utf-8', { fatal: true }).decode(await buffer(process.stdin));
  } catch {
    throw new UserError('invalid', 'The message is not UTF-8 text.');
  }
  const flaw = MessageContent.safeParse(content).error?.issues[0];
  if (flaw) throw new UserError('invalid', `The message ${flaw.message}.`);
  return content;
}

function metadataOf(text?: string): MessageMetadata | undefined {
  try {
    return text === undefined ? undefined : (JSON.parse(text) as MessageMetadata);
  } catch {
    throw new UserError('invalid', '--metadata must be JSON.');
  }
}

async function deliver(
  reached: Reached,
  message: Omit<RpcParams<'agent.sendMessage'>, 'agentId'>,
  options: Waiting,
): Promise<void> {
  const { rpc, agent, agentId } = reached;
  const next = options.wait && (await eventsOf(reached));
  const sent = await rpc.call('agent.sendMessage', { agentId, ...message });
  if (sent.queued && agent.error) {
    console.error(
      `landq: its queue is held by a failure until \`landq agent retry ${agentId}\`: ${firstLine(agent.error)}`,
    );
  }
  if (next) return awaitReply(reached, sent, next, options);
  print(options, sent, () =>
    sent.queued ? `Queued for ${agentId} as ${sent.queuedMessage.id}.` : `Sent to ${agentId}.`,
  );
}

export async function send(
  agent: string,
  message: string,
  options: Waiting & { interrupt?: boolean; messageId?: string; metadata?: string },
): Promise<void> {
  const { interrupt, messageId, wait } = options;
  // A repeat has no turn of its own to wait for.
  if (wait && messageId) throw new UserError('invalid', 'Give --wait or --message-id, not both.');
  const params = {
    content: await contentOf(message),
    messageId,
    messageMetadata: metadataOf(options.metadata),
  };
  await deliver(
    await reachAgent(agent, options),
    { ...params, priority: interrupt ? 'interrupt' : undefined },
    options,
  );
}

async function entryStarting({ rpc, agentId }: Reached, start: string): Promise<string> {
  const ids = (await rpc.call('agent.getQueue', { agentId })).queue.map(({ id }) => id);
  const found = ids.includes(start) ? [start] : ids.filter((id) => id.startsWith(start));
  if (found[0] && found.length === 1) return found[0];
  const how = found.length > 1 ? 'several entries whose IDs start' : 'no entry whose ID starts';
  throw new UserError('which-entry', `The queue has ${how} with ${JSON.stringify(start)}.`);
}

export async function queue(
  agent: string,
  message: string | undefined,
  options: ClientOptions & { edit?: string; remove?: string; now?: string },
): Promise<void> {
  const { edit, remove, now } = options;
  if ([edit ?? message, remove, now].filter((given) => given !== undefined).length > 1) {
    throw new UserError('invalid', 'Give only one of a message, --edit with a message, --remove and --now.');
  }
  const content = message === undefined && !edit ? undefined : await contentOf(message ?? '');
  const reached = await reachAgent(agent, options);
  const { rpc, agentId } = reached;
  const start = edit ?? remove ?? now;
  const messageId = start && (await entryStarting(reached, start));

  if (messageId && content) await rpc.call('agent.editQueuedMessage', { agentId, messageId, content });
  else if (content) await rpc.call('agent.queueMessage', { agentId, content });
  else if (messageId)
    await rpc.call(now ? 'agent.sendQueuedMessageNow' : 'agent.removeQueuedMessage', { agentId, messageId });
  print(options, (await rpc.call('agent.getQueue', { agentId })).queue, (entries) =>
    entries.length === 0 && content ? `Sent to ${agentId}.` : describeQueue(entries),
  );
}

export async function answer(
  agent: string,
  answers: string[],
  options: Waiting & { dismiss?: boolean },
): Promise<void> {
  const reached = await reachAgent(agent, options);
  const { rpc, agentId } = reached;
  const messageId = reached.agent.metadata.pendingQuestionsMessageId;
  if (!messageId) throw new UserError('no-questions', `${agentId} has no questions that wait for an answer.`);
  if (options.dismiss) {
    if (answers.length > 0) throw new UserError('invalid', 'Give answers or --dismiss, not both.');
    return print(
      options,
      await rpc.call('agent.dismissQuestions', { agentId, messageId }),
      () => 'Dismissed.',
    );
  }

  const questions = await questionsIn(reached, messageId);
  if (answers.length === 0) return print(options, questions, () => questions.map(describeBlock).join('\n'));
  if (answers.length !== questions.length) {
    throw new UserError(
      'invalid',
      `It asked ${questions.length} and you answered ${answers.length}. Put quotes around each answer.`,
    );
  }
  const content = questions.map(({ question }, at) => `Q: ${question}\nA: ${answers[at]}`).join('\n\n');
  const messageMetadata = { type: 'question_answers', answeredQuestionsMessageId: messageId };
  await deliver(reached, { content, messageMetadata }, options);
}

export async function log(
  agent: string,
  options: ClientOptions & { limit: number; follow?: boolean },
): Promise<void> {
  const reached = await reachAgent(agent, options);
  if (options.follow) {
    return followRows(reached, options.limit, (row) =>
      console.log(options.json ? JSON.stringify(row) : describeRow(row)),
    );
  }
  const rows = await latestRows(reached.rpc, reached.agentId, options.limit);
  print(options, rows, () => rows.map(describeRow).join('\n') || 'Nothing has been said yet.');
}

const command =
  (method: 'agent.stop' | 'agent.retry') =>
  async (given: string, options: ClientOptions): Promise<void> => {
    const { rpc, agentId } = await reachAgent(given, options);
    await rpc.call(method, { agentId });
    print(
      options,
      (await rpc.call('agent.get', { agentId })).agent,
      ({ status }) => `${agentId} is ${status}`,
    );
  };

export const stop = command('agent.stop');
export const retry = command('agent.retry');
