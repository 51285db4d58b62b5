import { LIMITS } from '@landq/contracts';

export type Action =
  /** `sha` is the start of the commit that its author means. */
  { kind: 'land'; priority?: number; sha?: string } | { kind: 'cancel' } | { kind: 'unclear' };

/** Starts each of landq's own comments. */
export const COMMENT_MARKER = '<!-- landq';

const CODE_AND_HTML_COMMENTS = /^ {0,3}(`{3,}|~{3,})[^]*?(?:^ {0,3}\1|(?![^]))|<!--[^]*?(?:-->|(?![^]))/gm;
const COMMAND = /^[^\S\n\t]{0,3}\/land(?:[^\S\n]+(.*))?\r?$/im;
const ARGUMENTS = /^(?:(?<sha>[0-9a-f]{7,40})(?: |$))?(?<priority>priority(?:[ =](?<level>[+-]?\d+))?)?$/;

/** Finds a command on a line of its own. One inside a quote, code or an HTML comment does not count. */
export function parseCommand(body: string): Action | undefined {
  const command = body.startsWith(COMMENT_MARKER)
    ? null
    : COMMAND.exec(body.replace(CODE_AND_HTML_COMMENTS, ''));
  if (!command) return undefined;
  const words = (command[1] ?? '').trim().toLowerCase().replace(/\s+/g, ' ');
  if (words === 'cancel') return { kind: 'cancel' };

  const given = ARGUMENTS.exec(words)?.groups;
  const priority = given?.priority ? Number(given.level ?? 1) : undefined;
  if (!given || Math.abs(priority ?? 0) > LIMITS.priority) return { kind: 'unclear' };
  return { kind: 'land', priority, sha: given.sha };
}
