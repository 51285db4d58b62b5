import type { ActivityItem, ContentBlock, PermissionRequestView, TranscriptRow } from '@landq/contracts';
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

const ifSeveralLines = (text: string): string | undefined => (text.includes('\n') ? text : undefined);

const indented = (text: string, by: string): string => text.replace(/^(?=.)/gm, by);

/** A permission request is printed whole wherever its ID is, since the ID is what allows it. */
export const describePermission = (
  agentId: string,
  { id, kind, title, detail }: PermissionRequestView,
): string =>
  sanitize(
    [
      `It asks for permission (${kind}):`,
      [title, ...(detail ? [detail] : [])].join('\n\n').replace(/^/gm, '  | '),
      `To allow that, run: landq agent permit ${agentId} ${id.slice(0, 8)}`,
    ].join('\n'),
  );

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
        item.input === undefined
          ? ifSeveralLines(item.title)
          : firstLine(item.title).includes(item.input)
            ? undefined
            : item.input,
        ...(item.diffs ?? []).map(({ path, patch }) => `${path}\n${patch}`),
        item.omittedFiles ? `[${item.omittedFiles} changed files left out]` : undefined,
        item.output,
      );
    case 'plan':
      return withTexts(
        `* plan: ${item.entries.filter(({ status }) => status === 'completed').length} of ${item.entries.length} done${item.omittedEntries ? `, and ${item.omittedEntries} left out` : ''}`,
        ...item.entries.map(({ status, content }) => `${status}: ${content}`),
      );
    case 'permission':
      return withTexts(
        `* permission: ${firstLine(item.title)} (${item.answer}${item.by ? ` by ${firstLine(item.by)}` : ''})`,
        item.detail ?? ifSeveralLines(item.title),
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
