import { parse, type ParserPlugin } from '@babel/parser';

const SCRIPT = /\.[cm]?[jt]sx?$/;
const OTHER_SOURCE = /\.(vue|svelte|astro|mdx|html|css|s[ac]ss|less)$/;

export const isSource = (path: string): boolean => SCRIPT.test(path) || OTHER_SOURCE.test(path);

/** A larger file is most likely a bundle, and parsing it would stall the process. */
const MAX_PARSED_LENGTH = 500_000;

// These patterns match too much on purpose, such as an import inside a comment. A false dependency only costs
// time, while a missed one can break the target.
const IMPORT =
  /\b(?:from|import|use|forward|require(?:\.resolve)?|loadChildren\s*:)\s*(?:\(\s*)?(?:\/\*[^]{0,200}?\*\/\s*|\/\/.*\n\s*){0,4}(['"`])([^'"`\n]{1,300})(?=\1)/g;
const PATH_UPWARDS = /(['"`(])(\.\.\/[^'"`)\n]{1,300})/g;

/** The compiler reads these from comments: `import()` and `@import` in JSDoc, and `/// <reference>`. */
const TYPE_IMPORT = /(?:\bimport\(|@import\b[^'"]{0,300}|<reference\s+(?:path|types)\s*=\s*)(['"])(.+?)\1/g;

/** Functions that take a module, such as `require.resolve`, `jest.requireActual` and `import.meta.glob`. */
const LOADER =
  /(require(Actual|Mock|\.resolve)?|\.import(Actual|Mock)|\.(do|unstable_)?mock(Module)?|\bmeta\.(resolve|glob))$/i;

/** The key under which each kind of node names a module. */
const MODULE_KEYS: Record<string, string> = {
  ImportDeclaration: 'source',
  ImportExpression: 'source',
  ExportAllDeclaration: 'source',
  ExportNamedDeclaration: 'source',
  TSImportType: 'argument',
  TSExternalModuleReference: 'expression',
  TSModuleDeclaration: 'id',
};

/** The fields of Babel's nodes that are read here. */
interface Node {
  type: string;
  name?: string;
  value?: unknown;
  callee?: Node;
  object?: Node;
  property?: Node;
  key?: Node;
  left?: Node;
  arguments?: Node[];
  quasis?: { value: { raw: string } }[];
  [key: string]: unknown;
}

const isNode = (value: unknown): value is Node => typeof (value as Node | undefined)?.type === 'string';

const matchesOf = (pattern: RegExp, text: string): string[] =>
  Array.from(text.matchAll(pattern), (match) => match[2] ?? '');

/** The text of a string, with `*` for each part that is computed. */
function textOf(node: unknown): string | undefined {
  if (!isNode(node)) return undefined;
  if (node.type === 'StringLiteral') return String(node.value);
  if (node.type === 'BinaryExpression') return textOf(node.left)?.concat('*');
  return node.quasis?.map(({ value }) => value.raw).join('*');
}

const nameOf = (node?: Node): string => node?.name ?? node?.property?.name ?? '';

function specifierOf(node: Node): string | undefined {
  const { type, callee, key } = node;
  if (MODULE_KEYS[type]) return textOf(node[MODULE_KEYS[type]]);
  if (callee) {
    const texts = (node.arguments ?? []).map(textOf);
    if (LOADER.test(`${nameOf(callee.object)}.${nameOf(callee)}`)) return texts[0];
    // A path may come in parts, as in `join(__dirname, '..', 'ui')`.
    const joined = /^(join|resolve)$/.test(nameOf(callee)) ? texts.filter(Boolean).join('/') : '';
    return joined.startsWith('../') ? joined : undefined;
  }
  if (key?.name === 'loadChildren') return textOf(node.value);
  // Any other path that leads upwards may be read as a file, or be a bundler's alias.
  const text = type === 'BinaryExpression' ? undefined : textOf(node);
  if (!text?.startsWith('../')) return undefined;
  // A glob keeps its wildcards. A template here may be no path at all, so only its fixed folders count.
  return type === 'StringLiteral' ? text : text.replace(/[^/]*\*.*/s, '');
}

function parsedSpecifiers(path: string, text: string): string[] {
  // In a .ts file, `<T>value` is a cast and not JSX.
  const syntax: ParserPlugin[] = /\.[cm]?ts$/.test(path) ? ['typescript'] : ['typescript', 'jsx'];
  const { program, comments } = parse(text, {
    sourceType: 'unambiguous',
    errorRecovery: true,
    attachComment: false,
    createImportExpressions: true,
    plugins: [...syntax, 'decorators-legacy'],
  });
  const found = (comments ?? []).flatMap(({ value }) => matchesOf(TYPE_IMPORT, value));
  const unvisited: unknown[] = [program];
  for (const node of unvisited) {
    if (!isNode(node)) continue;
    const specifier = specifierOf(node);
    if (specifier) found.push(specifier);
    for (const child of Object.values(node).flat()) if (isNode(child)) unvisited.push(child);
  }
  return found;
}

/** The modules and paths that a source file names. A `*` stands for a part that is computed. */
export function specifiersIn(path: string, text: string): string[] {
  try {
    if (SCRIPT.test(path) && text.length <= MAX_PARSED_LENGTH) return parsedSpecifiers(path, text);
  } catch {
    // The project's own tools may know a syntax that the parser does not, so the patterns take over.
  }
  return [...matchesOf(IMPORT, text), ...matchesOf(PATH_UPWARDS, text)].map((specifier) =>
    specifier.replace(/\$\{.*/, '*'),
  );
}
