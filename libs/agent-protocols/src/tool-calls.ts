import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { type ActivityItem, AGENT_LIMITS } from '@landq/contracts';
import type { Mask } from '@landq/processes';
import { structuredPatch } from 'diff';

export type ToolCallItem = Extract<ActivityItem, { type: 'tool_call' }>;

/** What is needed to show a process's work to a person. */
export interface Display {
  mask: Mask;
  /** Paths in this folder are shown relative to it. */
  clone: string;
}

const TITLE_LENGTH = 500;
const MAX_DIFFS = 20;
const DIFF_MS = 200;

/** Keeps both ends, since a command's verdict is usually at the end of its output. */
export function clipped(text: string, limit: number = AGENT_LIMITS.activityTextLength): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit / 2)}\n[${text.length - limit} characters left out]\n${text.slice(-limit / 2)}`;
}

function patchOf(before: string, after: string): string {
  const hunks = structuredPatch('', '', before, after, '', '', { timeout: DIFF_MS })?.hunks;
  if (!hunks) return '[The change is too large to compare.]';
  return hunks
    .flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
      ...lines,
    ])
    .join('\n');
}

/** Each program has its own shapes of raw input and output, but all put the part that a person wants under a few names. */
function textIn(raw: unknown, ...names: string[]): string | undefined {
  if (raw === undefined || raw === null || typeof raw === 'string') return raw ?? undefined;
  const known = names
    .map((name) => (raw as Record<string, unknown>)[name])
    .find((value) => typeof value === 'string' || Array.isArray(value));
  if (known !== undefined) return [known].flat().join(' ');
  return Object.keys(raw).length > 0 ? JSON.stringify(raw) : undefined;
}

/** A tool call after an update, which names only the fields that have changed. */
export function updatedToolCall(
  known: ToolCallItem | undefined,
  update: ToolCallUpdate,
  { mask, clone }: Display,
): ToolCallItem {
  const clean = (text: string | undefined | null, limit?: number): string | undefined =>
    text ? clipped(mask.text(text), limit) : undefined;
  const content = update.content ?? [];
  const texts = content.flatMap((part) =>
    part.type === 'content' && part.content.type === 'text' ? part.content.text : [],
  );
  const diffs = content
    .flatMap((part) => (part.type === 'diff' ? part : []))
    .slice(0, MAX_DIFFS)
    .map(({ path, oldText, newText }) => ({
      path: mask.text(path.replace(`${clone}/`, '')).slice(-TITLE_LENGTH),
      patch: clean(patchOf(oldText ?? '', newText)) ?? '',
    }));
  // Programs wrap a command's output in a Markdown fence.
  const shown = texts.join('\n').replace(/^(`{3,})\w*\n([^]*?)\n?\1\n?$/, '$2');
  const kind = update.kind ?? known?.kind ?? 'other';
  const status = update.status ?? known?.status ?? 'pending';
  const output = shown || textIn(update.rawOutput, 'aggregated_output', 'output', 'stdout');
  return {
    type: 'tool_call',
    id: update.toolCallId.slice(0, TITLE_LENGTH),
    kind,
    // A command is shown exactly as it is run.
    title:
      clean(kind === 'execute' ? update.title : update.title?.replace(`${clone}/`, ''), TITLE_LENGTH) ??
      known?.title ??
      kind,
    status,
    input:
      diffs.length > 0 || known?.diffs
        ? undefined
        : (clean(textIn(update.rawInput, ...(kind === 'execute' ? ['command'] : []))) ?? known?.input),
    // The output of a call that is still running may end inside a secret.
    output: output
      ? clipped(status === 'in_progress' ? mask.truncated(output) : mask.text(output))
      : known?.output,
    diffs: diffs.length > 0 ? diffs : known?.diffs,
  };
}
