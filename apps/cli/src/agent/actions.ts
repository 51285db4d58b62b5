import { buffer } from 'node:stream/consumers';
import { agentMatches } from '@landq/client';
import {
  MessageContent,
  type MessageMetadata,
  type QueuedMessage,
  type RpcParams,
  UserError,
} from '@landq/contracts';
import type { ClientOptions } from '../connect';
import {
  describeActivity,
  describeBlock,
  describeRow,
  firstLine,
  latestRows,
  print,
  sanitize,
  subscribeToAgent,
} from '../terminal';
import { connectAgent, type ConnectedAgent, connectWorkspace } from './connect';
import { describeAgents, describeQueue } from './describe';
import { printAsItComes } from './follow';
import { awaitReply, questionsIn } from './reply';

type WaitOptions = ClientOptions & { wait?: boolean };

export async function create(
  provider: string,
  options: ClientOptions & { name?: string; idempotencyKey?: string },
): Promise<void> {
  const { rpc, workspaceId } = await connectWorkspace(options);
  const { name, idempotencyKey } = options;
  const { agent } = await rpc.call('agent.create', { workspaceId, provider, name, idempotencyKey });
  print(options, agent, () => `${agent.id} (${firstLine(agent.name)}) is ${agent.status}`);
}

export async function list(options: ClientOptions & { search?: string }): Promise<void> {
  const { rpc, workspaceId } = await connectWorkspace(options);
  const { agents } = await rpc.call('agent.list', { workspaceId });
  print(
    options,
    agents.filter((agent) => agentMatches(agent, options.search ?? '')),
    describeAgents,
  );
}

/**
 * Returns the message's text, from standard input if the argument is `-`. The text is validated here,
 * because the server closes the socket without an explanation when a frame is too large.
 */
async function readContent(message: string): Promise<string> {
  let content = message;
  try {
    if (message === '-')
      content = new TextDecoder('utf-8', { fatal: true }).decode(await buffer(process.stdin));
  } catch {
    throw new UserError('invalid', 'The message is not UTF-8 text.');
  }
  const issue = MessageContent.safeParse(content).error?.issues[0];
  if (issue) throw new UserError('invalid', `The message ${issue.message}.`);
  return content;
}

function parseMetadata(text?: string): MessageMetadata | undefined {
  try {
    return text === undefined ? undefined : (JSON.parse(text) as MessageMetadata);
  } catch {
    throw new UserError('invalid', '--metadata must be JSON.');
  }
}

async function deliver(
  connection: ConnectedAgent,
  message: Omit<RpcParams<'agent.sendMessage'>, 'agentId'>,
  options: WaitOptions,
): Promise<void> {
  const { rpc, agent, agentId } = connection;
  const nextEvent = options.wait && (await subscribeToAgent(connection));
  const sent = await rpc.call('agent.sendMessage', { agentId, ...message });
  if (sent.queued && agent.error) {
    console.error(
      `landq: its queue is held by a failure until \`landq agent retry ${agentId}\`: ${firstLine(agent.error)}`,
    );
  }
  if (nextEvent) return awaitReply(connection, sent, nextEvent, options);
  print(options, sent, () =>
    sent.queued ? `Queued for ${agentId} as ${sent.queuedMessage.id}.` : `Sent to ${agentId}.`,
  );
}

export async function send(
  agent: string,
  message: string,
  options: WaitOptions & { interrupt?: boolean; messageId?: string; metadata?: string },
): Promise<void> {
  const { interrupt, messageId, wait } = options;
  // A repeated message ID starts no turn, so there would be no reply to wait for.
  if (wait && messageId) throw new UserError('invalid', 'Give --wait or --message-id, not both.');
  const params = {
    content: await readContent(message),
    messageId,
    messageMetadata: parseMetadata(options.metadata),
  };
  await deliver(
    await connectAgent(agent, options),
    { ...params, priority: interrupt ? 'interrupt' : undefined },
    options,
  );
}

async function findEntryByPrefix({ rpc, agentId }: ConnectedAgent, prefix: string): Promise<QueuedMessage> {
  const { queue: entries } = await rpc.call('agent.getQueue', { agentId });
  const exact = entries.find(({ id }) => id === prefix);
  const found = exact ? [exact] : entries.filter(({ id }) => id.startsWith(prefix));
  if (found[0] && found.length === 1) return found[0];
  const how = found.length > 1 ? 'several entries whose IDs start' : 'no entry whose ID starts';
  throw new UserError('which-entry', `The queue has ${how} with ${JSON.stringify(prefix)}.`);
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
  const content = message === undefined && !edit ? undefined : await readContent(message ?? '');
  const connection = await connectAgent(agent, options);
  const { rpc, agentId } = connection;
  const idPrefix = edit ?? remove ?? now;
  const entry = idPrefix ? await findEntryByPrefix(connection, idPrefix) : undefined;
  const messageId = entry?.id;

  if (entry && content)
    await rpc.call('agent.editQueuedMessage', {
      agentId,
      messageId: entry.id,
      content,
      expectedContent: entry.content,
    });
  else if (content) await rpc.call('agent.queueMessage', { agentId, content });
  else if (messageId && now) await rpc.call('agent.sendQueuedMessageNow', { agentId, messageId });
  else if (messageId) await rpc.call('agent.removeQueuedMessage', { agentId, messageId });

  print(options, (await rpc.call('agent.getQueue', { agentId })).queue, (entries) =>
    entries.length === 0 && content ? `Sent to ${agentId}.` : describeQueue(entries),
  );
}

export async function answer(
  agent: string,
  answers: string[],
  options: WaitOptions & { dismiss?: boolean },
): Promise<void> {
  const connection = await connectAgent(agent, options);
  const { rpc, agentId } = connection;
  const messageId = connection.agent.openQuestions.at(-1);
  if (!messageId) throw new UserError('no-questions', `${agentId} has no questions that wait for an answer.`);
  if (options.dismiss) {
    if (answers.length > 0) throw new UserError('invalid', 'Give answers or --dismiss, not both.');
    return print(
      options,
      await rpc.call('agent.dismissQuestions', { agentId, messageId }),
      () => 'Dismissed.',
    );
  }

  const questions = await questionsIn(connection, messageId);
  if (answers.length === 0) return print(options, questions, () => questions.map(describeBlock).join('\n'));
  if (answers.length !== questions.length) {
    throw new UserError(
      'invalid',
      `It asked ${questions.length} and you answered ${answers.length}. Put quotes around each answer.`,
    );
  }
  const content = questions.map(({ question }, at) => `Q: ${question}\nA: ${answers[at]}`).join('\n\n');
  const messageMetadata = { type: 'question_answers', answeredQuestionsMessageId: messageId };
  await deliver(connection, { content, messageMetadata }, options);
}

export async function log(
  agent: string,
  options: ClientOptions & { limit: number; follow?: boolean; full?: boolean },
): Promise<void> {
  const connection = await connectAgent(agent, options);
  if (options.follow) return printAsItComes(connection, options);
  const rows = await latestRows(connection.rpc, connection.agentId, options.limit);
  const { reply } = await connection.rpc.call('agent.getReply', { agentId: connection.agentId });
  const soFar =
    reply && !rows.some(({ id }) => id === reply.messageId)
      ? [
          ...reply.activity.map((item) => describeActivity(item, options.full)),
          sanitize(reply.content),
        ].filter(Boolean)
      : [];
  const lines = [
    ...rows.map((row) => describeRow(row, options.full)),
    ...(soFar.length > 0 ? ['Its turn so far:', ...soFar] : []),
  ];
  print(options, rows, () => lines.join('\n') || 'Nothing has been said yet.');
}

export * from './controls';
