import { isOneCall, quote } from '../../project/shell';
import type { Step } from '../checks/check';
import { RUNNER_VARIABLES } from '../workflows/contexts';

const RUNNER_VARIABLE = new RegExp(`(\\$\\{(?:${Object.keys(RUNNER_VARIABLES).join('|')})\\})`);

/** Quotes a value, but lets the shell fill in what stands for an expression such as `github.workspace`. */
const quoteValue = (value: string): string =>
  value
    .split(RUNNER_VARIABLE)
    .map((part, at) => (at % 2 === 1 ? `"${part}"` : part && quote(part)))
    .join('') || "''";

/** A runner hands on what a step has written to one of these files. */
const HANDED_ON = {
  GITHUB_ENV: 'while IFS= read -r line; do export "$line"; done < "$GITHUB_ENV"',
  GITHUB_PATH: 'while IFS= read -r line; do PATH="$line:$PATH"; done < "$GITHUB_PATH"',
};

/** The variables that all the steps have, with values that need no shell. */
export const sharedVariables = ([first, ...others]: Step[]): Record<string, string> =>
  Object.fromEntries(
    Object.entries(first?.env ?? {}).filter(
      ([name, value]) => !RUNNER_VARIABLE.test(value) && others.every(({ env }) => env[name] === value),
    ),
  );

/** A step, and perhaps a line of sh that takes the place of its script. */
export type Line = Step & { replacement?: string };

function linesOf(
  { script, replacement, shell, folder, env }: Line,
  shared: Record<string, string>,
): string[] {
  const isPlain =
    shell !== 'python3' && isOneCall(script) && !/^(source|\.|cd|export|exit|exec|set) /.test(script);
  const parts = [
    ...(folder === '.' ? [] : [`cd ${quoteValue(folder)}`]),
    ...Object.entries(env).flatMap(([name, value]) =>
      name in shared ? [] : `export ${name}=${quoteValue(value)}`,
    ),
    replacement ?? (isPlain ? script : `${shell} -c ${quote(script)}`),
  ];
  const handedOn = Object.entries(HANDED_ON).flatMap(([name, line]) => (script.includes(name) ? line : []));
  return [parts.length > 1 ? `(${parts.join(' && ')})` : String(parts[0]), ...handedOn];
}

/** Joins steps into one command of sh, which ends at the first that fails. The job has the variables `shared`. */
export function commandOf(prelude: string[], steps: Line[], shared: Record<string, string>): string {
  const lines = steps.flatMap((step) => linesOf(step, shared));
  const texts = [...lines, ...steps.flatMap(({ reached }) => reached.flatMap(({ words }) => words))];
  const exports = Object.entries(RUNNER_VARIABLES)
    .filter(([name]) => texts.some((text) => text.includes(name)))
    .map(([name, value]) => `export ${name}=${value}`);
  return [...exports, ...prelude, ...lines].join(' &&\n');
}
