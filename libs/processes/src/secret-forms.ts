import { unescape } from 'node:querystring';

/** A shorter line or encoding, such as a closing brace, would match text that has nothing to do with the secret. */
const MIN_PART_LENGTH = 8;
const MIN_PASSWORD_LENGTH = 4;

const isSubstantial = (part: string): boolean => part.length >= MIN_PART_LENGTH;

function passwordsIn(value: string): string[] {
  const written = /^[\w+.:-]+:\/\/[^:/]*:(.+)@/.exec(value)?.[1] ?? '';
  const parsed = URL.canParse(value) ? new URL(value).password : '';
  return [written, parsed]
    .flatMap((password) => [password, unescape(password)])
    .filter(({ length }) => length >= MIN_PASSWORD_LENGTH);
}

function base64Of(value: string): string[] {
  const bytes = Buffer.from(value);
  // Inside a longer text, such as `user:password`, the encoding depends on how many bytes come before the value.
  const embedded = [0, 1, 2].map((before) =>
    Buffer.concat([Buffer.alloc(before), bytes])
      .toString('base64')
      .slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3)),
  );
  // `echo VALUE | base64` adds a line break to the value, and wraps its output at 76 columns.
  const whole = [value, `${value}\n`].map((text) => Buffer.from(text).toString('base64'));
  const wrapped = whole.flatMap((text) => text.match(/.{1,76}/g) ?? []);
  return [...whole, ...wrapped, ...embedded]
    .flatMap((text) => [text, text.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '')])
    .filter(isSubstantial);
}

const encodingsOf = (value: string): string[] => [
  JSON.stringify(value).slice(1, -1),
  encodeURIComponent(value),
  new URLSearchParams({ '': value }).toString().slice(1),
  ...base64Of(value),
];

/** A secret, and the forms in which programs commonly print it or its parts. */
export function formsOf(secret: string): string[] {
  const value = secret.trim();
  if (value === '') return [];
  const lines = value.split(/[\r\n]+/).map((line) => line.trim());
  return [...new Set([secret, value, ...passwordsIn(value)])]
    .flatMap((whole) => [whole, ...encodingsOf(whole)])
    .concat(lines.filter(isSubstantial));
}
