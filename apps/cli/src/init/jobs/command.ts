import { isOneCall, quote } from '../../project/shell';
import { sharedVariables, type Step } from '../checks/check';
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

const exportsOf = (env: Record<string, string>, known: Record<string, string>): string[] =>
  Object.entries(env).flatMap(([name, value]) =>
    known[name] === value ? [] : `export ${name}=${quoteValue(value)}`,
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
    ...exportsOf(env, shared),
    replacement ?? (isPlain ? script : `${shell} -c ${quote(script)}`),
  ];
  const handedOn = Object.entries(HANDED_ON).flatMap(([name, line]) => (script.includes(name) ? line : []));
  return [parts.length > 1 ? `(${parts.join(' && ')})` : String(parts[0]), ...handedOn];
}

/**
 * Joins steps into one command of sh, which ends at the first that fails. `given` are the variables of the whole build.
 * The command sets the others itself, since a job's `env` would reach the set-up too.
 */
export function commandOf(prelude: string[], steps: Line[], given: Record<string, string>): string {
  const shared = sharedVariables(steps.map(({ env }) => env));
  const lines = [
    ...exportsOf(shared, given),
    ...prelude,
    ...steps.flatMap((step) => linesOf(step, { ...given, ...shared })),
  ];
  const texts = [...lines, ...steps.flatMap(({ reached }) => reached.flatMap(({ words }) => words))];
  const runners = Object.entries(RUNNER_VARIABLES)
    .filter(([name]) => texts.some((text) => text.includes(name)))
    .map(([name, value]) => `export ${name}=${value}`);
  return [...runners, ...lines].join(' &&\n');
}
