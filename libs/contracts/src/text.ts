/** Cuts text to at most `length` characters, between two words if it can, and marks the cut. */
export function shortened(text: string, length: number): string {
  if (text.length <= length) return text;
  const start = text.slice(0, length - 1);
  const gap = start.search(/\s\S*$/);
  return `${gap > length / 2 ? start.slice(0, gap) : start.replace(/[\ud800-\udbff]$/, '')}…`;
}
