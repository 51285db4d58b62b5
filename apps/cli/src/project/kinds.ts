import { posix } from 'node:path';
import type { Reached } from './reach';
import { operandsOf } from './shell';

export type Kind = 'test' | 'build' | 'types' | 'lint';

/** The words that tools, scripts and goals of each kind go by. The first match wins, so `test:types` is `types`. */
const WORDS: [Kind, RegExp][] = [
  ['types', /^(types?|typecheck|typing|typescript|tsc|tsgo|tsd|mypy|pyright|flow|attw)$/],
  [
    'lint',
    /^(\w*lint(ers?|ing)?|\w*fmt|format(ting)?|prettier|biome|xo|standard|knip|sherif|clippy|vet|ruff|black|flake8|rubocop|shellcheck)$/,
  ],
  ['build', /^((pre|post)?build|compile|pack|generate|codegen|tsup|tsdown|rollup|webpack)$/],
  [
    'test',
    /^(tests?|specs?|e2e|cov|coverage|jest|vitest|mocha|ava|tap|tape|uvu|pytest|unittest|tox|nox|rspec|ctest|nextest|phpunit|bats)$/,
  ],
];

export function kindOfName(name: string): Kind | undefined {
  const parts = name.toLowerCase().split(/[^a-z\d]+/);
  return WORDS.find(([, words]) => parts.some((part) => words.test(part)))?.[0];
}

/** These neither check nor make anything. */
const INERT = /^(echo|printf|ls|cat|pwd|env|printenv|which|whoami|date|true|:|set|cd|sleep|tree|uname)$/;

export const isInert = (words: string[]): boolean =>
  (INERT.test(String(words[0])) && (words[0] !== 'env' || words.length === 1)) ||
  (words.length <= 3 && /^(--version|--versions|-V)$/.test(String(words.at(-1)))) ||
  (words.length === 2 && /^(node|npm|pnpm|yarn|bun) -v$/.test(words.join(' ')));

/** Their arguments are files, whose names say nothing about the command. */
const FILE_TOOL =
  /^(cp|mv|rm|rimraf|mkdir|touch|chmod|ln|sed|grep|find|tar|git|export|curl|wget|source|\.|pip3?)$/;

function kindsOfCall({ words, via }: Reached): (Kind | undefined)[] {
  const [program = '', ...args] = operandsOf(words);
  const inherited = via.map(kindOfName).findLast(Boolean);
  if (/^(test|\[|exit)$/.test(program)) return [inherited];
  if (FILE_TOOL.test(program) || args.includes('install'))
    return [inherited === 'test' ? 'build' : inherited];
  // Without --noEmit, the compiler may write files that later commands read.
  if (operandsOf(words).includes('tsc')) return words.includes('--noEmit') ? ['types'] : ['types', 'build'];
  const tasks = words.flatMap((word) => /^--targets?=(.+)/.exec(word)?.[1]?.split(',') ?? []);
  const names = [posix.basename(program), ...args.filter((word) => !/[/*=]/.test(word)), ...tasks];
  const [first, ...others] = names.flatMap((name) => kindOfName(name) ?? []);
  if (words.includes('--test')) return ['test'];
  if (program === 'cargo' && args[0] === 'check') return ['types'];
  if (first && names.some((name) => /^(turbo|nx|make|run-many|gradlew?)$/.test(name)))
    return [first, ...others];
  return [first ?? inherited ?? kindOfName(posix.basename(args[0] ?? ''))];
}

/** What some commands do. `undefined` stands for those that landq does not know. */
export const kindsOf = (reached: Reached[]): Set<Kind | undefined> =>
  new Set(reached.filter(({ words, isFollowed }) => !isFollowed && !isInert(words)).flatMap(kindsOfCall));
