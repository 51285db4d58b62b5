import type { ContentBlock, TranscriptRow } from '@landq/contracts';
import { colours } from './colours';
import { sanitize, timeOfDay } from './text';

export function describeBlock(block: ContentBlock): string {
  if (block.type === 'text') return sanitize(block.text).trimEnd();
  const options = block.options.map(
    ({ label, description }) => `  - ${label}${description ? `: ${description}` : ''}`,
  );
  return sanitize([`? ${block.header}: ${block.question}`, ...options].join('\n'));
}

function speakerOf({ role, metadata }: TranscriptRow): string {
  if (role === 'assistant') return 'agent';
  return metadata?.type === 'land_result' ? 'land result' : sanitize(String(metadata?.fromAgentId ?? 'user'));
}

export function describeRow(row: TranscriptRow): string {
  const body = row.contentBlocks
    .map(describeBlock)
    .join('\n')
    .replace(/^(?=.)/gm, '  ');
  return `${colours.dim(timeOfDay(row.timestamp))} ${colours.bold(speakerOf(row))}\n${body}`;
}
