import { type ActivityItem, AGENT_LIMITS } from '@landq/contracts';
import { clipped, countCharacters } from './clipped';
import type { FileDiff } from './tool-calls';

const PLAN_ENTRIES = 50;
const PLAN_ENTRY_LENGTH = 300;
/** The part of the limit that is kept for items without their texts, so that late ones are at least named. */
const RESERVED_SHARE = 1 / 4;

const lengthOf = (value: object): number => JSON.stringify(value).length;
const clippedName = (name: string): string => clipped(name, AGENT_LIMITS.titleLength);

function firstDiffs(diffs: FileDiff[]): FileDiff[] {
  let length = 0;
  return diffs
    .map(({ path, patch }) => ({ path: clippedName(path), patch: clipped(patch) }))
    .filter((diff) => (length += lengthOf(diff)) <= AGENT_LIMITS.diffsLength);
}

/** Shortens each text and list of an item to its limit, and says how much is left out. */
function shortened(item: ActivityItem): ActivityItem {
  switch (item.type) {
    case 'tool_call': {
      const diffs = item.diffs && firstDiffs(item.diffs);
      return {
        ...item,
        title: clippedName(item.title),
        input: item.input && clipped(item.input),
        output: item.output && clipped(item.output),
        diffs,
        omittedFiles: (item.diffs?.length ?? 0) - (diffs?.length ?? 0) || undefined,
      };
    }
    case 'plan':
      return {
        ...item,
        entries: item.entries
          .slice(0, PLAN_ENTRIES)
          .map(({ content, status }) => ({ content: clipped(content, PLAN_ENTRY_LENGTH), status })),
        omittedEntries: item.entries.slice(PLAN_ENTRIES).length || undefined,
      };
    case 'permission':
      return { ...item, detail: item.detail && clipped(item.detail) };
    case 'omitted':
      return item;
  }
}

function noteOn(...texts: (string | undefined)[]): string | undefined {
  const count = countCharacters(texts.join(''));
  return count > 0 ? `[${count} characters left out: this turn's activity is over its limit.]` : undefined;
}

function withoutTexts(item: ActivityItem): ActivityItem {
  switch (item.type) {
    case 'tool_call':
      return {
        ...item,
        title: clippedName(item.title),
        input: undefined,
        output: noteOn(item.input, item.output),
        diffs: undefined,
        omittedFiles: item.diffs?.length,
      };
    case 'plan':
      return { ...item, entries: [], omittedEntries: item.entries.length };
    case 'permission':
      return { ...item, detail: noteOn(item.detail) };
    case 'omitted':
      return item;
  }
}

/** Keeps one turn's activity within its limits. It is given whole items, so that each of its counts is true. */
export class ActivityLog {
  private readonly lengths = new Map<string, number>();
  private readonly omitted = new Set<string>();
  private total = 0;

  /** Returns what to store for a new or updated item: itself, itself without its texts, or the count of omitted ones. */
  admit(given: ActivityItem): ActivityItem {
    const id = given.id.slice(0, AGENT_LIMITS.titleLength);
    const whole = { ...given, id };
    const others = this.total - (this.lengths.get(id) ?? 0);
    const short = shortened(whole);
    const item =
      others + lengthOf(short) <= (1 - RESERVED_SHARE) * AGENT_LIMITS.activityLength
        ? short
        : withoutTexts(whole);
    const hasRoom =
      !this.omitted.has(id) &&
      this.lengths.size < AGENT_LIMITS.activityItems &&
      others + lengthOf(item) <= AGENT_LIMITS.activityLength;
    if (!hasRoom && !this.lengths.has(id))
      return { type: 'omitted', id: 'omitted', count: this.omitted.add(id).size };
    this.lengths.set(id, lengthOf(item));
    this.total = others + lengthOf(item);
    return item;
  }
}
