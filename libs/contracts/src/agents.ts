import { z } from 'zod';
import type { ActivityItem, PermissionRequestView } from './agent-activity';
import { Metadata } from './api';

// The agent protocol, as docs/agent-protocol.md describes it. Browsers load this file, so it needs nothing of Node's.

export const AGENT_LIMITS = {
  frameBytes: 1024 * 1024,
  contentBytes: 128 * 1024,
  queueDepth: 200,
  queueBytes: 1024 * 1024,
  replyLength: 1024 * 1024,
  questionsPerTurn: 20,
  openQuestions: 20,
  openPermissions: 20,
  permissionLength: 100_000,
  activityItems: 500,
  activityLength: 256 * 1024,
  activityTextLength: 8_000,
  titleLength: 500,
  diffsLength: 64_000,
  subscriptions: 100,
  backlogBytes: 32 * 1024 * 1024,
  pageSize: 200,
} as const;

export const RPC_CODES = {
  badJson: -32700,
  badEnvelope: -32600,
  unknownMethod: -32601,
  badParams: -32602,
  ours: -32603,
} as const;

export const agentId = (queue: string, n: number): string => `${queue}/agent/${n}`;

export function parseAgentId(id: string): { queue: string; n: number } | undefined {
  const [, queue, n] = /^([a-z0-9._-]+)\/agent\/([1-9]\d{0,8})$/.exec(id) ?? [];
  return queue ? { queue, n: Number(n) } : undefined;
}

export const MessageMetadata = z.record(z.string(), z.unknown());
export type MessageMetadata = z.infer<typeof MessageMetadata>;

export const QuestionMarkers = z.object({
  /** It is `""` once the questions are answered or dismissed. */
  pendingQuestionsMessageId: z.string().optional(),
  dismissedQuestionsMessageId: z.string().optional(),
});
export type QuestionMarkers = z.infer<typeof QuestionMarkers>;

export interface AgentView {
  id: string;
  name: string;
  /** A failed agent holds its queue until `agent.retry`, an interrupt or a send-now. */
  status: 'idle' | 'running' | 'stopping' | 'failed';
  provider: string;
  turnInFlight: boolean;
  metadata: QuestionMarkers;
  /** Why it failed. */
  error?: string;
  /** The rows whose questions have no answer, not even a queued one, and are not dismissed, oldest first. */
  openQuestions: string[];
  pendingPermissions: PermissionRequestView[];
  /** A stop has put a message back in its queue, where it waits for a person. */
  hasHeldMessage: boolean;
  /** It may not land again until a person writes to it. */
  outOfRounds: boolean;
  /** The IDs of its requests in flight. */
  requests: string[];
  lastActivityAt: string | null;
}

export const QueuedMessage = z.object({
  id: z.string(),
  content: z.string(),
  queuedAt: z.string(),
  /** The first message has position 0. */
  position: z.number(),
  turnId: z.string(),
  messageMetadata: MessageMetadata.optional(),
  editing: z.literal(true).optional(),
  requeuedAfterFailure: z.literal(true).optional(),
  /** A stop came before the agent had heard it. It waits until a person sends it. */
  heldByStop: z.literal(true).optional(),
});
export type QueuedMessage = z.infer<typeof QueuedMessage>;

export const Question = z.object({
  header: z.string().min(1).max(200).describe('A short title'),
  question: z.string().min(1).max(4_000),
  options: z
    .array(z.object({ label: z.string().min(1).max(200), description: z.string().max(1_000).optional() }))
    .max(20),
  multiSelect: z.boolean().optional(),
});
export type Question = z.infer<typeof Question>;

export const ContentBlock = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('question'), ...Question.shape }),
]);
export type ContentBlock = z.infer<typeof ContentBlock>;

export interface TranscriptRow {
  id: string;
  agentId: string;
  seq: number;
  role: 'user' | 'assistant';
  contentBlocks: ContentBlock[];
  timestamp: string;
  metadata?: MessageMetadata;
  activity?: ActivityItem[];
  /** Why a reply ended before the agent had finished it. */
  cutShort?: string;
  /** The agent has not been given this message. */
  unheard?: true;
}

export const textOf = ({ contentBlocks }: Pick<TranscriptRow, 'contentBlocks'>): string =>
  contentBlocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('');

const text = (): z.ZodString =>
  z.string({ error: ({ input }) => (input === undefined ? 'is required' : 'must be a string') });
const name = (max: number): z.ZodString =>
  text().min(1, 'is empty').max(max, `is over the limit of ${max} characters`);
/** Clients write an absent value as null too. */
const optional = <T>(schema: z.ZodType<T, T>): z.ZodOptional<z.ZodType<T | undefined, T | null>> =>
  schema
    .nullable()
    .transform((value) => value ?? undefined)
    .optional();

export const MessageContent = text()
  .refine((value) => value.trim() !== '', 'is empty')
  .refine(
    (value) => new TextEncoder().encode(value).length <= AGENT_LIMITS.contentBytes,
    'is over the limit of 128 KiB',
  );

const AnyObject = z.custom<MessageMetadata>(
  (value) => typeof value === 'object' && !Array.isArray(value),
  'must be an object',
);
const AgentName = name(100).regex(/^\P{Cc}*$/u, 'must be one line of text');
const InWorkspace = z.object({ workspaceId: name(64) });
const OfAgent = z.object({ agentId: name(100) });
const OfMessage = OfAgent.extend({ messageId: name(128) });
const NewMessage = OfAgent.extend({
  content: MessageContent,
  messageMetadata: optional(AnyObject.pipe(Metadata)),
});

/** Each method's params. An error message is appended to its field's name, as in "content is empty". */
export const RPC_PARAMS = {
  'events.subscribe': z.object({
    eventTypes: z
      .array(name(100).regex(/^[^*]+(:\*)?$/, 'must be an exact type, or a prefix such as agent:*'), {
        error: 'must be a list of event types',
      })
      .min(1, 'is empty')
      .max(100, 'is over the limit of 100 types'),
    workspaceId: optional(name(64)),
  }),
  'events.unsubscribe': z.object({ subscriptionId: name(100) }),
  'agent.listProviders': z.object({}),
  'agent.create': InWorkspace.extend({
    provider: name(64),
    name: optional(AgentName),
    idempotencyKey: optional(name(1_000)),
  }),
  'agent.get': OfAgent,
  'agent.list': InWorkspace,
  'agent.sendMessage': NewMessage.extend({
    messageId: optional(name(128).regex(/^[!-~]*$/, 'must be printable ASCII with no spaces')),
    priority: optional(z.enum(['normal', 'interrupt'], 'must be "normal" or "interrupt"')),
  }),
  'agent.queueMessage': NewMessage,
  'agent.getQueue': OfAgent,
  'agent.editQueuedMessage': OfMessage.extend({
    content: MessageContent,
    editing: optional(z.boolean('must be true or false')),
    releaseOnClose: optional(z.boolean('must be true or false')),
    expectedContent: optional(text()),
  }),
  'agent.removeQueuedMessage': OfMessage,
  'agent.sendQueuedMessageNow': OfMessage,
  'agent.getConversation': OfAgent.extend({
    limit: optional(
      z
        .int('must be a whole number')
        .min(1, 'must be 1 or more')
        .max(AGENT_LIMITS.pageSize, `is over the limit of ${AGENT_LIMITS.pageSize}`),
    ),
    nextToken: optional(text().regex(/^\d{1,10}$/, 'is not one that landq gave')),
  }),
  'agent.stop': OfAgent,
  'agent.retry': OfAgent.extend({ failureOnly: optional(z.boolean('must be true or false')) }),
  'agent.dismissQuestions': OfMessage,
  'agent.getReply': OfAgent,
  'agent.answerPermission': OfAgent.extend({
    permissionId: name(100),
    allow: z.boolean('must be true or false'),
  }),
  'agent.rename': OfAgent.extend({ name: AgentName }),
  'agent.delete': OfAgent.extend({ cancelRequests: optional(z.boolean('must be true or false')) }),
};

export type RpcMethod = keyof typeof RPC_PARAMS;
export type RpcParams<Method extends RpcMethod> = z.output<(typeof RPC_PARAMS)[Method]>;

export const Delivered = z.object({
  success: z.literal(true),
  queued: z.literal(false),
  messageId: z.string(),
  turnId: z.string(),
});
export type Delivered = z.infer<typeof Delivered>;

export const Enqueued = z.object({
  success: z.literal(true),
  queuedMessage: QueuedMessage,
  turnId: z.string(),
});
export type Enqueued = z.infer<typeof Enqueued>;

export const SendResult = z.union([Delivered, Enqueued.extend({ queued: z.literal(true) })]);
export type SendResult = z.infer<typeof SendResult>;

export interface RpcResults {
  'events.subscribe': { subscriptionId: string };
  'events.unsubscribe': { success: boolean };
  'agent.listProviders': { providers: string[] };
  'agent.create': { agent: AgentView };
  'agent.get': { agent: AgentView };
  'agent.list': { agents: AgentView[] };
  'agent.sendMessage': SendResult;
  'agent.queueMessage': Enqueued;
  'agent.getQueue': { success: true; queue: QueuedMessage[] };
  'agent.editQueuedMessage': { success: true; queuedMessage: QueuedMessage };
  'agent.removeQueuedMessage': { success: true };
  'agent.sendQueuedMessageNow': Delivered;
  'agent.getConversation': {
    agentId: string;
    messages: TranscriptRow[];
    totalMessages: number;
    /** Null on the oldest page. */
    nextToken: string | null;
  };
  'agent.stop': { success: true };
  'agent.retry': { success: true };
  'agent.dismissQuestions': { success: true; dismissedQuestionsMessageId: string };
  /** What the open turn has said and done so far. */
  'agent.getReply': { reply: { messageId: string; content: string; activity: ActivityItem[] } | null };
  'agent.answerPermission': { success: true };
  'agent.rename': { success: true; agent: AgentView };
  'agent.delete': { success: true; requests: string[]; note: string };
}
