import { forEachChild, parse, type SyntaxNode } from 'unbash';

/** One simple command of a script, with its place there. */
export interface Call {
  /** The program and its arguments, without quotes. Expansions are left as they are written. */
  words: string[];
  pos: number;
  end: number;
}

/** Every command of a script, in the order of the text. Calls of its own functions are left out. */
export function callsIn(script: string): Call[] {
  const calls: Call[] = [];
  const functions = new Set<string>();
  function visit(node: SyntaxNode): void {
    if (node.type === 'Function') functions.add(node.name.value);
    if (node.type === 'Command' && node.name) {
      const args = node.args.map((arg) => (arg.type === 'Word' ? arg.value : arg.text));
      calls.push({ words: [node.name.value, ...args], pos: node.pos, end: node.end });
    }
    forEachChild(node, visit);
  }
  visit(parse(script));
  return calls.filter(({ words: [program = ''] }) => !functions.has(program));
}

/** These change the shell that later commands run in. */
const STATEFUL =
  /^(cd|pushd|popd|export|unset|set|shopt|source|\.|eval|exec|exit|trap|umask|ulimit|alias|declare|read|wait)$/;

/** Splits a script into commands that mean the same when each has a shell of its own, if it is such a list. */
export function independentCommands(script: string): string[] | undefined {
  const { commands: statements, errors } = parse(script);
  if (errors?.length || statements.some(({ background }) => background) || /<<|\$\?/.test(script))
    return undefined;
  const nodes = statements.flatMap(({ command }): readonly SyntaxNode[] =>
    command.type === 'AndOr' && !command.operators.includes('||') ? command.commands : [command],
  );
  const isIndependent = (node: SyntaxNode): boolean =>
    node.type === 'Pipeline' || (node.type === 'Command' && !!node.name && !STATEFUL.test(node.name.value));
  return nodes.every(isIndependent) ? nodes.map(({ pos, end }) => script.slice(pos, end)) : undefined;
}

/** Whether a script is one command, which sh and bash read alike. */
export const isOneCall = (script: string): boolean =>
  !/[{}[\]<>|&;#\n`]|\$['(]/.test(script.replace(/\$\{\w+\}/g, '')) &&
  independentCommands(script)?.length === 1;

export const quote = (text: string): string =>
  /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** The words that are not options. */
export const operandsOf = (words: string[]): string[] => words.filter((word) => !word.startsWith('-'));
