import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { AGENT_LIMITS } from '@landq/contracts';
import { stringify } from 'yaml';
import { clipped } from './clipped';
import { diffsIn, type Display, relativeTo, textsIn } from './tool-calls';

/** Codex's input is its own event. These fields of it are IDs, or say again what others say. */
const CODEX_REPEATS = new Set([
  'call_id',
  'turn_id',
  'started_at_ms',
  'parsed_cmd',
  'available_decisions',
  'proposed_execpolicy_amendment',
  'unified_diff',
]);

/** The fields that Claude Code and Codex make a diff of. */
const DIFF_FIELDS = new Set(['file_path', 'old_string', 'new_string', 'content']);

/** These characters are not drawn, or they hide or reorder others. A carriage return that ends a line does no harm. */
const UNSEEN = /(?![\n\t]|\r\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

const spelledOut = (text: string): string =>
  text.replace(
    UNSEEN,
    (unseen) => `<U+${Number(unseen.codePointAt(0)).toString(16).toUpperCase().padStart(4, '0')}>`,
  );

/** The fields of a call's input as YAML, apart from those that `isShown` accepts. */
function describeFields(
  input: unknown,
  isShown: (name: string, value: unknown) => boolean,
  { mask }: Display,
): string {
  // Values are masked first, since YAML may indent or quote the inside of a secret.
  const fields: unknown = JSON.parse(JSON.stringify(input ?? {}), (name, value: unknown) => {
    if (name !== '' && isShown(name, value)) return undefined;
    return typeof value === 'string' ? mask.text(value) : value;
  });
  return stringify(fields, { lineWidth: 0, blockQuote: 'literal' }).replace(/^\{\}\n$|\n$/, '');
}

/**
 * Returns all that a program has said about a call that it asks to make. A diff or a command is not the whole of
 * it: other fields may say that every match is replaced, that a file moves, or where a command runs.
 */
export function requestTextOf(
  { toolCallId, rawInput, content, locations }: ToolCallUpdate,
  wholeTitle: string,
  display: Display,
): { title: string; detail?: string } {
  const { command, call_id: callId } = Object(rawInput) as Record<string, unknown>;
  const parts = content ?? [];
  const inDiffs = new Set<unknown>(
    parts.flatMap((part) => (part.type === 'diff' ? [part.path, part.oldText ?? '', part.newText] : [])),
  );
  const isShown = (name: string, value: unknown): boolean =>
    (DIFF_FIELDS.has(name) && inDiffs.has(value)) ||
    (callId === toolCallId && (CODEX_REPEATS.has(name) || value === null));
  const hasCommandLine = typeof command === 'string';
  const fields = describeFields(
    hasCommandLine ? { ...Object(rawInput), command: undefined } : rawInput,
    isShown,
    display,
  );

  const title = spelledOut(wholeTitle);
  const sections = [
    // Gemini CLI gives a command only as the title. The others make the title of their `command`.
    title.length > AGENT_LIMITS.titleLength && command === undefined ? wholeTitle : '',
    hasCommandLine ? command : '',
    fields,
    ...diffsIn(parts, display).map(({ path, patch }) => `${path}\n${patch}`),
  ];
  const paths = (locations ?? []).map(({ path }) => relativeTo(display.clone, path));
  for (const text of [...textsIn(parts), ...paths])
    if (![wholeTitle, ...sections].some((section) => section.includes(text))) sections.push(text);
  return {
    title: clipped(title, AGENT_LIMITS.titleLength),
    detail: spelledOut(display.mask.text(sections.filter(Boolean).join('\n\n'))) || undefined,
  };
}
