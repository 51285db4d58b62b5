import type { AgentView, QueuedMessage } from '@landq/contracts';
import { colourStatus, firstLine, sanitize, tableWithHeaders, timeOfDay } from '@landq/terminal';

const PREVIEW_LENGTH = 80;

function noteOn({ error, metadata }: AgentView): string {
  if (error) return firstLine(error);
  return metadata.pendingQuestionsMessageId ? 'waits for an answer' : '';
}

export const describeAgents = (agents: AgentView[]): string =>
  tableWithHeaders(
    ['agent', 'name', 'provider', 'status', ''],
    agents.map((agent) => [
      agent.id,
      sanitize(agent.name),
      agent.provider,
      colourStatus(agent.status),
      noteOn(agent),
    ]),
    'There are no agents.',
  );

export const describeQueue = (queue: QueuedMessage[]): string =>
  tableWithHeaders(
    ['entry', 'queued', 'message', ''],
    queue.map(({ id, queuedAt, content, editing, requeuedAfterFailure }) => [
      id,
      timeOfDay(queuedAt),
      firstLine(content).slice(0, PREVIEW_LENGTH),
      [editing && 'being edited', requeuedAfterFailure && 'its turn failed'].filter(Boolean).join(', '),
    ]),
    'Nothing is queued.',
  );
