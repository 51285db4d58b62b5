import { z } from 'zod';
import { ActivityItem, PermissionRequestView } from './agent-activity';
import { QuestionMarkers, QueuedMessage } from './agents';

const event = <Type extends string, Fields extends z.ZodRawShape>(type: Type, fields: Fields) =>
  z.object({ type: z.literal(type), data: z.object({ agentId: z.string(), ...fields }) });

export const AgentEventBody = z.discriminatedUnion('type', [
  event('agent:created', { name: z.string() }),
  event('agent:queue:processing', { messageId: z.string(), content: z.string(), turnId: z.string() }),
  /** A user row is stored, and its turn is open. */
  event('agent:message', {
    messageId: z.string(),
    role: z.literal('user'),
    turnId: z.string(),
    queuedMessageId: z.string().optional(),
  }),
  /** A process has been given the turn, so its rows are no longer `unheard`. */
  event('turn:begun', { turnId: z.string() }),
  event('agent:updated', QuestionMarkers.shape),
  event('agent:queue:updated', { queue: z.array(QueuedMessage) }),
  /** `content` is the next piece of the assistant row `messageId`. */
  event('chat:stream:delta', { messageId: z.string(), content: z.string() }),
  /** The assistant row is stored, if the agent said or asked anything. A failed turn has no `stopReason`. */
  event('agent:stream:end', { turnId: z.string(), stopReason: z.string().optional() }),
  event('agent:idle', {}),
  event('chat:activity', { messageId: z.string(), item: ActivityItem }),
  event('agent:permissions', { pending: z.array(PermissionRequestView) }),
  /** The processes of a stopped turn have ended. If no turn has been opened since, `agent:idle` says so instead. */
  event('agent:stopped', {}),
  event('agent:renamed', { name: z.string() }),
  event('agent:deleted', {}),
  event('agent:failed', { turnId: z.string(), error: z.string() }),
]);
export type AgentEventBody = z.infer<typeof AgentEventBody>;

export type AgentEventType = AgentEventBody['type'];
export type AgentEventData<Type extends AgentEventType> = Omit<
  Extract<AgentEventBody, { type: Type }>['data'],
  'agentId'
>;

export const Actor = z.object({
  type: z.enum(['user', 'agent', 'system']),
  /** A token's name, an agent's ID, or `landq`. */
  id: z.string(),
});
export type Actor = z.infer<typeof Actor>;

export type AgentEvent = AgentEventBody & {
  workspaceId: string;
  id: string;
  timestamp: string;
  actor: Actor;
};
