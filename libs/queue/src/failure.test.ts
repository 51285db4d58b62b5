import { describeTests } from './failure';

const failed = (name, message) => ({ classname: 'cart', name, message });

test('a traceback keeps the line that names its error', () => {
  const frames = Array.from({ length: 12 }, (_, n) => `shop/step${n}.py:1: in <module>\n    import step`);
  const message = [
    'collection failure',
    'Traceback:',
    ...frames,
    "E   ModuleNotFoundError: No module named 'tax'",
  ];
  const lines = describeTests([failed('test_cart', message.join('\n'))]).split('\n');
  expect([lines[1], lines.at(-1)]).toEqual(['  collection failure', `  ${message.at(-1)}`]);
  expect(lines.length).toBeLessThan(12);
});

test('many like failures are a few and a count, and hide no other', () => {
  const alike = Array.from({ length: 40 }, (_, n) => failed(`adds ${n}`, `expected ${n} to be ${n + 1}`));
  const text = describeTests([...alike, failed('pays', `TypeError: ${'tax is undefined '.repeat(30)}`)]);
  expect(text.split('\n')).toEqual([
    expect.stringMatching(/adds 0$/),
    '  expected 0 to be 1',
    expect.stringMatching(/adds 1, likewise$/),
    expect.stringMatching(/adds 2, likewise$/),
    'and 37 more like it',
    expect.stringMatching(/pays$/),
    expect.stringMatching(/^ {2}TypeError: .* (tax|is|undefined)…$/),
  ]);
});
