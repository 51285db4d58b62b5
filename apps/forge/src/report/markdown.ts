import { shortened } from '@landq/contracts';

const MAX_TEXT = 4_000;

const longestRun = (text: string): number =>
  Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length));

/** Text that others wrote goes in a code block, since only there can it make no mention, link or HTML. */
export function block(text: string): string {
  const shown = shortened(text, MAX_TEXT).replace(/[^\P{Cc}\n\t]/gu, '');
  const fence = '`'.repeat(Math.max(3, longestRun(shown) + 1));
  return `${fence}text\n${shown}\n${fence}`;
}

export function link(label: string, url: string | null | undefined): string {
  return url && /^https?:\/\/[^\s<>\\]+$/.test(url) ? `[${label}](<${url}>)` : label;
}

/** An App, such as `renovate[bot]`, cannot be mentioned. */
export const mentions = (users: (string | null | undefined)[]): string =>
  [...new Set(users)].flatMap((user) => (user && /^[\w.-]+$/.test(user) ? `@${user}` : [])).join(' ');
