import type { ToolCallContent, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { ActivityItem } from '@landq/contracts';
import type { Mask } from '@landq/processes';
import { structuredPatch } from 'diff';

export type ToolCallItem = Extract<ActivityItem, { type: 'tool_call' }>;
export type FileDiff = NonNullable<ToolCallItem['diffs']>[number];

/** What is needed to show a process's work to a person. */
export interface Display {
  mask: Mask;
  /** Paths in this folder are shown relative to it. */
  clone: string;
}

const DIFF_MS = 200;

function patchOf(before: string, after: string): string {
  const hunks = structuredPatch('', '', before, after, '', '', { timeout: DIFF_MS })?.hunks;
  if (hunks)
    return hunks
      .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
        `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
        ...lines,
      ])
      .join('\n');
  // Texts that take too long to compare are both shown whole.
  const marked = (sign: string, text: string): string[] =>
    text ? text.split('\n').map((line) => sign + line) : [];
  return [...marked('-', before), ...marked('+', after)].join('\n');
}

export const relativeTo = (clone: string, path: string): string =>
  path.startsWith(`${clone}/`) ? path.slice(clone.length + 1) : path;

/** Returns one diff for each file. Codex sends one for each hunk. */
export function diffsIn(content: ToolCallContent[], { mask, clone }: Display): FileDiff[] {
  const patches = new Map<string, string[]>();
  for (const { path, oldText, newText } of content.filter((part) => part.type === 'diff'))
    patches.set(path, [...(patches.get(path) ?? []), patchOf(oldText ?? '', newText)]);
  return [...patches].map(([path, hunks]) => ({
    path: mask.text(relativeTo(clone, path)),
    patch: mask.text(hunks.join('\n')),
  }));
}

export const textsIn = (content: ToolCallContent[]): string[] =>
  content.flatMap((part) => {
    if (part.type !== 'content') return [];
    return part.content.type === 'text' ? part.content.text : `[1 ${part.content.type} left out]`;
  });

const asJson = (raw: unknown): string | undefined =>
  raw === undefined || raw === null || JSON.stringify(raw) === '{}' ? undefined : JSON.stringify(raw);

function inputOf(raw: unknown, kind: string): string | undefined {
  if (typeof raw === 'string') return raw;
  const words = [(raw as { command?: unknown } | undefined | null)?.command].flat();
  return kind === 'execute' && words.every((word) => typeof word === 'string')
    ? words.join(' ')
    : asJson(raw);
}

/** Each program has its own shape of raw output, but all put the part that a person wants under a few names. */
function outputOf(texts: string[], raw: unknown): string | undefined {
  // Programs wrap a command's output in a Markdown fence.
  const shown = texts.join('\n').replace(/^(`{3,})\w*\n([^]*?)\n?\1\n?$/, '$2');
  if (typeof raw === 'string') return shown || raw;
  const [both, output, stdout, stderr] = ['aggregated_output', 'output', 'stdout', 'stderr'].map((name) => {
    const value = (raw as Record<string, unknown> | undefined | null)?.[name];
    return typeof value === 'string' ? value : undefined;
  });
  if ((both ?? output ?? stdout ?? stderr) === undefined) return shown || asJson(raw);
  if (both) return shown || both;
  const main = shown || output || stdout || '';
  return stderr && !main.includes(stderr) ? [main.trimEnd(), stderr].filter(Boolean).join('\n') : main;
}

/** A tool call after an update, which names only the fields that have changed. It is masked, and not shortened. */
export function updatedToolCall(
  known: ToolCallItem | undefined,
  update: ToolCallUpdate,
  display: Display,
): ToolCallItem {
  const { mask, clone } = display;
  const masked = (text: string | undefined | null): string | undefined =>
    text ? mask.text(text) : undefined;
  const diffs = diffsIn(update.content ?? [], display);
  const kind = update.kind ?? known?.kind ?? 'other';
  const status = update.status ?? known?.status ?? 'pending';
  const output = outputOf(textsIn(update.content ?? []), update.rawOutput);
  return {
    type: 'tool_call',
    id: update.toolCallId,
    kind,
    // A command is shown exactly as it is run.
    title:
      masked(kind === 'execute' ? update.title : update.title?.replaceAll(`${clone}/`, '')) ??
      known?.title ??
      kind,
    status,
    input:
      diffs.length > 0 || known?.diffs ? undefined : (masked(inputOf(update.rawInput, kind)) ?? known?.input),
    // The output of a call that is still running may end inside a secret.
    output: output ? (status === 'in_progress' ? mask.truncated(output) : mask.text(output)) : known?.output,
    diffs: diffs.length > 0 ? diffs : known?.diffs,
  };
}
