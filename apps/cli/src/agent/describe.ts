import { neediestAgentsFirst, needsOf } from '@landq/client';
import type { AgentView, QueuedMessage } from '@landq/contracts';
import { colourStatus, firstLine, localTime, sanitize, tableWithHeaders, timeOfDay } from '../terminal';

const PREVIEW_LENGTH = 80;

function noteOn(agent: AgentView): string {
  if (agent.error) return firstLine(agent.error);
  return [...needsOf(agent), ...agent.requests.map((id) => `${id} is in flight`)].join('; ');
}

export const describeAgents = (agents: AgentView[]): string =>
  tableWithHeaders(
    ['agent', 'name', 'provider', 'status', '', 'last active'],
    neediestAgentsFirst(agents).map((agent) => [
      agent.id,
      sanitize(agent.name),
      agent.provider,
      colourStatus(agent.status),
      noteOn(agent),
      agent.lastActivityAt ? localTime(agent.lastActivityAt) : '',
    ]),
    'There are no agents.',
  );

export const describeQueue = (queue: QueuedMessage[]): string =>
  tableWithHeaders(
    ['entry', 'queued', 'message', ''],
    queue.map(({ id, queuedAt, content, editing, requeuedAfterFailure, heldByStop }) => [
      id,
      timeOfDay(queuedAt),
      firstLine(content).slice(0, PREVIEW_LENGTH),
      [editing && 'being edited', requeuedAfterFailure && 'its turn failed', heldByStop && 'held by a stop']
        .filter(Boolean)
        .join(', '),
    ]),
    'Nothing is queued.',
  );
