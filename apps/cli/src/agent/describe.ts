import type { AgentView, ContentBlock, QueuedMessage, TranscriptRow } from '@landq/contracts';
import { clock, colours, firstLine, headed, plain, tinted } from '../output';

const GIST_LENGTH = 80;

function noteOn({ error, metadata }: AgentView): string {
  if (error) return firstLine(error);
  return metadata.pendingQuestionsMessageId ? 'waits for an answer' : '';
}

export const describeAgents = (agents: AgentView[]): string =>
  headed(
    ['agent', 'name', 'provider', 'status', ''],
    agents.map((agent) => [agent.id, plain(agent.name), agent.provider, tinted(agent.status), noteOn(agent)]),
    'There are no agents.',
  );

export const describeQueue = (queue: QueuedMessage[]): string =>
  headed(
    ['entry', 'queued', 'message', ''],
    queue.map(({ id, queuedAt, content, editing, requeuedAfterFailure }) => [
      id,
      clock(queuedAt),
      firstLine(content).slice(0, GIST_LENGTH),
      [editing && 'being edited', requeuedAfterFailure && 'its turn failed'].filter(Boolean).join(', '),
    ]),
    'Nothing is queued.',
  );

export function describeBlock(block: ContentBlock): string {
  if (block.type === 'text') return plain(block.text).trimEnd();
  const options = block.options.map(
    ({ label, description }) => `  - ${label}${description ? `: ${description}` : ''}`,
  );
  return plain([`? ${block.header}: ${block.question}`, ...options].join('\n'));
}

function speakerOf({ role, metadata }: TranscriptRow): string {
  if (role === 'assistant') return 'agent';
  return metadata?.type === 'land_result' ? 'land result' : plain(String(metadata?.fromAgentId ?? 'user'));
}

export function describeRow(row: TranscriptRow): string {
  const body = row.contentBlocks
    .map(describeBlock)
    .join('\n')
    .replace(/^(?=.)/gm, '  ');
  return `${colours.dim(clock(row.timestamp))} ${colours.bold(speakerOf(row))}\n${body}`;
}
