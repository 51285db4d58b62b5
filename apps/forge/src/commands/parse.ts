import { LIMITS } from '@landq/contracts';
import { proseOf } from '@landq/forges';

/** `sha` is the start of the commit that its author means. */
export type Action =
  | { kind: 'land'; priority?: number; sha?: string; isAuto?: true }
  | { kind: 'try'; sha?: string }
  | { kind: 'cancel' }
  | { kind: 'unclear' }
  /** A command in the middle of other text. */
  | { kind: 'misplaced'; word: string };

/** Starts each of landq's own comments. */
export const COMMENT_MARKER = '<!-- landq';

const COMMAND = /^[^\S\n\t]{0,3}\/(land|try)(?:[^\S\n]+(.*))?\r?$/im;
const ARGUMENTS =
  /^(?:(?<auto>auto)(?: |$))?(?:(?<sha>[0-9a-f]{7,40})(?: |$))?(?<priority>priority(?:[ =](?<level>[+-]?\d+))?)?$/;

const AMONG_WORDS = /(?:^|[\s(*_])(\/(?:land|try))(?![\w/-]|\.\w)/i;

/** Finds what was probably meant as a command. Quoted text and code do not count, unless the code is all there is. */
function misplacedIn(prose: string): Action | undefined {
  const own = prose
    .replace(/^\s*`([^`\n]*)`\s*$/, '$1')
    .replace(/`[^`\n]*`/g, '')
    .replace(/^( {0,3}>| {4}|\t).*$/gm, '');
  const word = AMONG_WORDS.exec(own)?.[1]?.toLowerCase();
  return word === undefined ? undefined : { kind: 'misplaced', word };
}

/** Finds a command on a line of its own. One inside a quote, code or an HTML comment does not count. */
export function parseCommand(body: string): Action | undefined {
  if (body.startsWith(COMMENT_MARKER)) return undefined;
  const command = COMMAND.exec(proseOf(body));
  if (!command) return misplacedIn(proseOf(body));
  const words = (command[2] ?? '').trim().toLowerCase().replace(/\s+/g, ' ');
  const given = ARGUMENTS.exec(words)?.groups;
  if (command[1]?.toLowerCase() === 'try')
    return given && !given.priority && !given.auto ? { kind: 'try', sha: given.sha } : { kind: 'unclear' };
  if (words === 'cancel') return { kind: 'cancel' };

  const priority = given?.priority ? Number(given.level ?? 1) : undefined;
  if (!given || Math.abs(priority ?? 0) > LIMITS.priority) return { kind: 'unclear' };
  return { kind: 'land', priority, sha: given.sha, ...(given.auto && { isAuto: true }) };
}
