import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { Mask } from './mask';

const KEY = 'made-up key/"7f3a"+91';
const mask = new Mask([KEY]);
const base64 = (text) => Buffer.from(text).toString('base64');

function streamed(masker, pieces) {
  const stream = masker.stream();
  return [...pieces.map((piece) => stream.write(piece)), stream.end()];
}

test.each([
  ['as it is', KEY],
  ['escaped for JSON', JSON.stringify(KEY).slice(1, -1)],
  ['encoded for a URL', encodeURIComponent(KEY)],
  ['encoded for a form', 'made-up+key%2F%227f3a%22%2B91'],
  ['in base64', base64(KEY)],
  ['in base64 with a line break', base64(`${KEY}\n`)],
  ['with colours between its characters', [...KEY].join('\x1b[1;31m')],
  ['with a link and a control character in it', `made\x1b]8;;http://a\x07-up\0${KEY.slice(7)}`],
])('a secret is hidden %s', (_, form) => {
  expect(mask.text(`a ${form} b ${form}`)).toBe('a [secret] b [secret]');
});

test.each(['me:', 'you:', 'they:'])('a secret is hidden in the base64 of %s and itself', (user) => {
  expect(mask.text(base64(`${user}${KEY}`))).toMatch(/^.{4,7}\[secret\].{0,3}$/);
});

test('a long secret is hidden in wrapped base64', () => {
  const long = KEY.repeat(4);
  expect(new Mask([long]).text(base64(long).replace(/.{76}/, '$&\n'))).toBe('[secret]\n[secret]');
});

test('each substantial line of a secret is hidden', () => {
  const lines = new Mask(['{\n  first-line-of-it\r\n  second-line-of-it\n}\n']);
  expect(lines.text('> second-line-of-it }\n> first-line-of-it')).toBe('> [secret] }\n> [secret]');
});

test("a URL's password is hidden, encoded and decoded", () => {
  const url = 'postgres://shop:p%40ss-word@db.example.com/shop';
  expect(new Mask([url]).text(`${url} p%40ss-word p@ss-word shop`)).toBe('[secret] [secret] [secret] shop');
});

test('overlapping secrets leave no part of either', () => {
  expect(new Mask(['abcdef', 'defghi', 'cd']).text('<abcdefghi> abcdefabcdef')).toBe(
    '<[secret]> [secret][secret]',
  );
});

test('colours around a secret are kept, and a broken code does not shield one', () => {
  expect(mask.text(`\x1b[31m${KEY}\x1b[0m \x1b[${KEY}`)).toBe('\x1b[31m[secret]\x1b[0m \x1b[[secret]');
});

test('a truncated text loses the beginning of a secret, from four characters on', () => {
  expect(mask.truncated(`${KEY} and made`)).toBe('[secret] and [secret]');
  expect(mask.truncated('and ma\x1b[1mde-\x1b[')).toBe('and [secret]');
  expect(mask.truncated('and mad')).toBe('and mad');
  expect(mask.text('and made')).toBe('and made');
});

test('a stream holds back only what could begin a secret', () => {
  expect(streamed(mask, ['one\n', 'two made-', 'to-order; made-', KEY.slice(5), ' mad'])).toEqual([
    'one\n',
    'two ',
    'made-to-order; ',
    '[secret]',
    ' ',
    'mad',
  ]);
});

test('with no secrets, or only blank ones, text passes at once', () => {
  const none = new Mask(['', ' \n']);
  expect([none.text('a b'), none.truncated('a b')]).toEqual(['a b', 'a b']);
  expect(streamed(none, ['a \x1b[', 'b'])).toEqual(['a \x1b[', 'b', '']);
});

test('however a text is split, a stream gives what the whole text gives, and no secret', () => {
  const textOf = (units, limits) => fc.string({ unit: fc.constantFrom(...units), ...limits });
  const property = fc.property(
    fc.array(textOf(['a', 'b', 'm'], { minLength: 2, maxLength: 5 }), { minLength: 1, maxLength: 3 }),
    textOf(['a', 'b', 'm', 'a', 'b', ' ', '\n', '\x1b[0m', '\x1b(B', '\x1b]8;;ab\x1b\\'], { size: 'medium' }),
    fc.array(fc.nat(150), { size: 'medium' }),
    (secrets, text, places) => {
      const masker = new Mask(secrets);
      const cuts = [0, ...places.sort((a, b) => a - b)];
      const pieces = cuts.map((cut, index) => text.slice(cut, cuts[index + 1]));
      const shown = streamed(masker, pieces).join('');
      expect(shown).toBe(masker.text(text));
      // A secret that overlaps a code breaks it, so only the others can be judged after stripping.
      for (const secret of secrets) {
        expect(shown).not.toContain(secret);
        if (!/m|ab/.test(secret) && secrets.length === 1)
          expect(stripVTControlCharacters(shown)).not.toContain(secret);
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 3_000 });
});
