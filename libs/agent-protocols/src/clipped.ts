import { AGENT_LIMITS } from '@landq/contracts';

/** A character outside the basic plane takes two units of a string's length. */
export const countCharacters = (text: string): number =>
  text.length - (text.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0);

/** Keeps both ends, since a command's verdict is usually at the end of its output. */
export function clipped(text: string, limit: number = AGENT_LIMITS.activityTextLength): string {
  if (text.length <= limit) return text;
  const head = text.slice(0, limit / 2).replace(/[\ud800-\udbff]$/, '');
  const tail = text.slice(-limit / 2).replace(/^[\udc00-\udfff]/, '');
  const count = countCharacters(text.slice(head.length, -tail.length));
  return `${head}\n[${count} characters left out]\n${tail}`;
}
