import { closest } from 'fastest-levenshtein';
import ms, { type StringValue } from 'ms';
import { z } from 'zod';

// Every YAML scalar arrives as the text that was typed, so `3.10` and `true` can be a branch and a command.

/** Timers overflow a little past 24 days. */
const LONGEST_MS = 24 * 24 * 3_600_000;
const DURATION_PART = /\d+(?:\.\d+)? *[a-z]+/gi;

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const nearest = (word: string, words: readonly string[]): string => {
  const lowered = words.map((known) => known.toLowerCase());
  return words[lowered.indexOf(closest(word.toLowerCase(), lowered))] ?? '';
};

const expected =
  (what: string) =>
  ({ input }: { input?: unknown }): string => {
    if (input === undefined) return `is missing; give ${what}`;
    if (input === '' || input === null) return `is empty; give ${what}`;
    return `must be ${what}${typeof input === 'string' ? `, not "${input}"` : ''}`;
  };

export const text = (what: string): z.ZodString =>
  z
    .string({ error: expected(what) })
    .trim()
    .min(1);

export const envName = (): z.ZodString =>
  text('the name of an environment variable').regex(/^[A-Za-z_]\w*$/, {
    // It may be the secret itself, so it is not repeated.
    error: 'must be the name of an environment variable, not its value',
  });

export const list = <Item extends z.ZodType>(item: Item, what: string): z.ZodArray<Item> =>
  z.array(item, { error: expected(`a list of ${what}`) }).min(1);

export const named = <Value extends z.ZodType>(
  key: z.ZodString,
  value: Value,
): z.ZodRecord<z.ZodString, Value> =>
  z.record(key, value, {
    error: (issue) =>
      issue.code === 'invalid_key' ? issue.issues[0]?.message : expected('one or more named entries')(issue),
  });

export function wholeNumber(min: number, max: number): z.ZodType<number> {
  const number = z.int({ error: expected(`a whole number from ${min} to ${max}`) });
  const fromText = (value: unknown): unknown => (/^[+-]?\d+$/.test(String(value)) ? Number(value) : value);
  return z.preprocess(fromText, number.min(min).max(max));
}

export const flag = (): z.ZodType<boolean> =>
  z.stringbool({
    truthy: ['true', 'yes', 'on'],
    falsy: ['false', 'no', 'off'],
    error: expected('true or false'),
  });

export function oneOf<const Words extends readonly [string, ...string[]]>(
  words: Words,
): z.ZodType<Words[number]> {
  return z.enum(words, {
    error: (issue) => {
      const hint =
        issue.input && typeof issue.input === 'string' && `; did you mean "${nearest(issue.input, words)}"?`;
      return `${expected(`one of ${words.join(', ')}`)(issue)}${hint || ''}`;
    },
  });
}

/** A length of time, in milliseconds. A bare number is refused, since its unit would be a guess. */
export function duration(): z.ZodType<number, string> {
  const what = 'a time with its unit, such as 90s, 30m or 1h 30m';
  return text(what).transform((value, context) => {
    const parts = value.match(DURATION_PART) ?? [];
    const total = parts.reduce((sum, part) => sum + ms(part as StringValue), 0);
    const wellFormed = total > 0 && value.replace(DURATION_PART, '').trim() === '';
    if (!wellFormed) context.addIssue(expected(what)({ input: value }));
    else if (total > LONGEST_MS) context.addIssue('is over the limit of 24 days');
    return total;
  });
}

export const formatDuration = (millis: number): string => ms(millis, { long: true });

/** A mapping with fixed keys. An unknown key is an error that names the nearest right one. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const keys = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `is not a known key; did you mean "${nearest(String(issue.keys[0]), keys)}"?`
        : expected(`a mapping with keys among ${keys.join(', ')}`)(issue),
  });
}

export const exactlyOneOf = <Value extends object>(
  ...keys: (keyof Value & string)[]
): [(value: Value) => boolean, string] => [
  (value) => keys.filter((key) => value[key]).length === 1,
  `needs exactly one of ${keys.join(', ')}`,
];

export const branchName = (): z.ZodType<string, string> =>
  text('a branch name').transform((name) => name.replace(/^refs\/heads\//, ''));

/** `./node_modules/` and `node_modules` are the same glob. One that leaves the checkout could never match. */
export const globs = (): z.ZodType<string[]> =>
  list(
    text('a glob')
      .refine((glob) => !/^\/|(^|\/)\.\.(\/|$)/.test(glob), 'must be a path inside the checkout')
      .refine((glob) => !glob.startsWith('!'), 'cannot start with "!"')
      .transform((glob) => glob.replace(/^\.\/|\/+$/g, '')),
    'globs',
  );

export const ScopeName = z
  .string()
  .regex(/^[^,*\s]{1,200}$/, 'a scope name is up to 200 characters, with no comma, "*" or space');
