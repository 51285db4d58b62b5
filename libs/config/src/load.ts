import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { messageOf, UserError } from '@landq/faults';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { isTooLarge, MAX_VALUES, repeatedKeyIn } from './bounds';
import { applyDefaults } from './defaults';
import { typePodTemplates } from './kubernetes';
import { type Config, ConfigFile } from './schema';

/** Each queue may use a few anchors. */
const MAX_ALIASES = 10_000;

interface Problem {
  path: PropertyKey[];
  message: string;
}

function problemOf(issue: z.core.$ZodIssue): Problem {
  if (issue.code === 'unrecognized_keys') return { ...issue, path: [...issue.path, String(issue.keys[0])] };
  if (issue.code !== 'invalid_union') return issue;
  // Of a union's forms, the one that got furthest is the one that the user meant.
  const forms = issue.errors.map(mainProblem);
  const meant = forms.find(({ path }) => path.length > 0) ?? forms[0] ?? issue;
  return { message: meant.message, path: [...issue.path, ...meant.path] };
}

/** A misspelt key also makes the right one missing, and is the more useful of the two to hear about. */
function mainProblem(issues: z.core.$ZodIssue[]): Problem {
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  return issue ? problemOf(issue) : { path: [], message: 'is not valid' };
}

/** The offset of the deepest key on `path` that the file has. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const marker = pair?.key ?? node;
    if (isNode(marker)) offset = marker.range?.[0] ?? offset;
  }
  return offset;
}

/** A queue's key may have come from `defaults`. */
function whereWritten(document: Document, path: PropertyKey[]): PropertyKey[] {
  const inherited = ['defaults', ...path.slice(2)];
  const isInherited =
    path[0] === 'queues' && path.length > 2 && !document.hasIn(path) && document.hasIn(inherited);
  return isInherited ? inherited : path;
}

export function readConfigText(file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT')
      throw new UserError('bad-config', `${file} does not exist. Name another with --config.`);
    const cause = code === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? 'save it as UTF-8' : messageOf(error);
    throw new UserError('bad-config', `${file} cannot be read: ${cause}`);
  }
}

/** Makes a path of the config absolute. `folder` holds the config file. */
export const resolveFrom = (folder: string, path: string): string =>
  resolve(folder, path.replace(/^~(?=\/|$)/, homedir()));

function resolvePaths(config: Config, folder: string): Config {
  const from = (path: string): string => resolveFrom(folder, path);
  for (const queue of Object.values(config.queues)) {
    // As git reads it: a colon before any slash makes it a URL.
    if (!/^[^/]+:/.test(queue.repo)) queue.repo = from(queue.repo);
    if (queue.sign?.format === 'ssh') queue.sign.key = from(queue.sign.key);
    const { forge } = queue;
    if (forge?.app?.privateKeyFile) forge.app.privateKeyFile = from(forge.app.privateKeyFile);
    if (forge?.webhookSecretFile) forge.webhookSecretFile = from(forge.webhookSecretFile);
  }
  return config;
}

/** Characters that get pasted along with text from a web page. YAML would misread them, or report another error. */
const PASTED: [RegExp, string][] = [
  [/^[^#\n]*\u00a0/m, 'has a no-break space; type a plain space instead'],
  [/^```/m, 'is a Markdown code fence; delete it'],
];

export function parseConfig(text: string, file: string): Config {
  const source = text.replace(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const document = parseDocument(source, {
    schema: 'failsafe',
    merge: true,
    prettyErrors: false,
    uniqueKeys: false,
    lineCounter,
  });
  const refusal = (offset: number, message: string): UserError =>
    new UserError('bad-config', `${file}:${Math.max(1, lineCounter.linePos(offset).line)}: ${message}`);

  for (const [pattern, message] of PASTED) {
    if (pattern.test(source)) throw refusal(source.search(pattern), message);
  }
  // An unknown tag is only a warning to YAML, but it would silently drop the "!" of a command or a glob.
  const [flaw] = [...document.errors, ...document.warnings];
  if (flaw) throw refusal(flaw.pos[0], flaw.message);
  const repeated = repeatedKeyIn(document);
  if (repeated) throw refusal(repeated.range?.[0] ?? 0, 'Map keys must be unique');
  typePodTemplates(document);

  let content: unknown;
  try {
    content = applyDefaults(document.toJS({ maxAliasCount: MAX_ALIASES }));
  } catch (error) {
    throw new UserError(
      'bad-config',
      `${file}: ${messageOf(error)}. Put quotes around a value that starts with "*".`,
    );
  }
  if (isTooLarge(content))
    throw refusal(
      0,
      `it is over the limit of ${MAX_VALUES} values, with its anchors and defaults written out`,
    );
  const parsed = ConfigFile.safeParse(content);
  if (parsed.success) return resolvePaths(parsed.data, dirname(resolve(file)));

  const problem = mainProblem(parsed.error.issues);
  const [path, { message }] = [whereWritten(document, problem.path), problem];
  throw refusal(offsetOf(document, path), `${path.join('.') || 'the file'}: ${message}`);
}

export const loadConfig = (file: string): Config => parseConfig(readConfigText(file), file);

/** For a stored config, which another version of landq may have written. */
export function parseIfValid(text: string, file: string): Config | undefined {
  try {
    return parseConfig(text, file);
  } catch {
    return undefined;
  }
}
