import { type ActivityItem, AGENT_LIMITS } from '@landq/contracts';

const lengthOf = (item: ActivityItem): number => JSON.stringify(item).length;

/** The part of the limit that is kept for items without their texts, so that late ones are at least named. */
const RESERVED_SHARE = 1 / 4;

function withoutTexts(item: ActivityItem): ActivityItem {
  if (item.type === 'permission') return { ...item, detail: undefined };
  if (item.type !== 'tool_call') return item;
  return {
    ...item,
    input: undefined,
    diffs: undefined,
    output: "[Left out: this turn's activity is over its limit.]",
  };
}

/** Keeps one turn's activity within its limits. */
export class ActivityLog {
  private readonly lengths = new Map<string, number>();
  private readonly omitted = new Set<string>();
  private total = 0;

  /** Returns what to store for a new or updated item: itself, itself without its texts, or the count of omitted ones. */
  admit(given: ActivityItem): ActivityItem {
    const others = this.total - (this.lengths.get(given.id) ?? 0);
    const item =
      others + lengthOf(given) <= (1 - RESERVED_SHARE) * AGENT_LIMITS.activityLength
        ? given
        : withoutTexts(given);
    const hasRoom =
      this.lengths.size < AGENT_LIMITS.activityItems &&
      others + lengthOf(item) <= AGENT_LIMITS.activityLength;
    if (!hasRoom && (!this.lengths.has(item.id) || item.type === 'plan'))
      return { type: 'omitted', id: 'omitted', count: this.omitted.add(item.id).size };
    this.lengths.set(item.id, lengthOf(item));
    this.total = others + lengthOf(item);
    return item;
  }
}
