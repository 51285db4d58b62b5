import { MAX_LENGTH, NO_SECTIONS, withPiece } from './sections';

const lines = (count, lineOf) => Array.from({ length: count }, (_, n) => `${lineOf(n)}\n`).join('');
const TABLE_HEAD = '| n | status |\n| --- | --- |\n';

/** Streams a text, and checks that no piece makes the page parse more than a bounded part of it. */
function streamed(text) {
  let sections = NO_SECTIONS;
  for (const piece of text.match(/[^]{1,37}/g)) {
    const before = sections.settled;
    sections = withPiece(sections, piece);
    expect(sections.open.length).toBeLessThanOrEqual(MAX_LENGTH);
    expect(sections.settled.slice(0, before.length)).toEqual(before);
  }
  return [...sections.settled, sections.open];
}

test.each([
  ['paragraphs', lines(300, (n) => `Paragraph ${n} says a few words.\n`)],
  ['a list', lines(500, (n) => `- item ${n}`)],
  ['one line', 'word '.repeat(2_000)],
  ['one word', 'x'.repeat(9_000)],
])('a reply of %s loses nothing', (_, text) => {
  expect(streamed(text).join('')).toBe(text);
  const { settled, open } = withPiece(NO_SECTIONS, text);
  expect([...settled, open].join('')).toBe(text);
});

test('a short code block with blank lines is never cut', () => {
  const block = `\`\`\`js\n${lines(20, (n) => `const a${n} = 1;\n`)}\`\`\`\n\n`;
  for (const section of streamed(block.repeat(20))) expect(section.replaceAll(block, '')).toBe('');
});

test.each([
  ['code block', '````js\n', lines(400, (n) => (n % 9 ? `call(${n});` : '```\n'))],
  ['table', TABLE_HEAD, lines(400, (n) => `| ${n} | passed |`)],
])('a long %s goes on in each section', (_, head, body) => {
  const sections = streamed(head + body);
  expect(sections.length).toBeGreaterThan(1);
  expect(sections.filter((section) => !section.startsWith(head))).toEqual([]);
  expect(sections.map((section) => section.slice(head.length)).join('')).toBe(body);
});
