import type { ActivityItem, ContentBlock, TranscriptRow } from '@landq/contracts';
import { colours } from './colours';
import { firstLine, sanitize, timeOfDay } from './text';

export function describeBlock(block: ContentBlock): string {
  if (block.type === 'text') return sanitize(block.text).trimEnd();
  const options = block.options.map(
    ({ label, description }) => `  - ${label}${description ? `: ${description}` : ''}`,
  );
  return sanitize([`? ${block.header}: ${block.question}`, ...options].join('\n'));
}

function speakerOf({ role, metadata }: TranscriptRow): string {
  if (role === 'assistant') return 'agent';
  if (metadata?.type === 'review') return 'review';
  return metadata?.type === 'land_result' ? 'land result' : sanitize(String(metadata?.fromAgentId ?? 'user'));
}

const indented = (text: string, by: string): string => text.replace(/^(?=.)/gm, by);

/** One line, or with `full` also the command's output or the diff. */
export function describeActivity(item: ActivityItem, full = false): string {
  const withTexts = (line: string, ...texts: (string | undefined)[]): string => {
    const body = sanitize(texts.filter(Boolean).join('\n')).trimEnd();
    if (!body) return line;
    const count = body.split('\n').length;
    return full
      ? `${line}\n${indented(body, '    | ')}`
      : `${line} ${colours.dim(`[${count} ${count === 1 ? 'line' : 'lines'}]`)}`;
  };
  switch (item.type) {
    case 'tool_call':
      return withTexts(
        `* ${item.kind}: ${firstLine(item.title)} (${item.status})`,
        item.title.includes(item.input ?? '') ? undefined : item.input,
        ...(item.diffs ?? []).map(({ path, patch }) => `${path}\n${patch}`),
        item.output,
      );
    case 'plan':
      return withTexts(
        `* plan: ${item.entries.filter(({ status }) => status === 'completed').length} of ${item.entries.length} done`,
        ...item.entries.map(({ status, content }) => `${status}: ${content}`),
      );
    case 'permission':
      return withTexts(
        `* permission: ${firstLine(item.title)} (${item.answer}${item.by ? ` by ${firstLine(item.by)}` : ''})`,
        item.detail,
      );
    case 'omitted':
      return `* ${item.count} more, over the limit for a turn`;
  }
}

export function describeRow(row: TranscriptRow, full = false): string {
  const body = [
    ...(row.activity ?? []).map((item) => describeActivity(item, full)),
    ...row.contentBlocks.map(describeBlock),
    ...(row.cutShort ? [`[Cut short. ${firstLine(row.cutShort)}]`] : []),
  ];
  const unheard = row.unheard ? ' (not heard by the agent)' : '';
  return `${colours.dim(timeOfDay(row.timestamp))} ${colours.bold(speakerOf(row))}${unheard}\n${indented(body.join('\n'), '  ')}`;
}
