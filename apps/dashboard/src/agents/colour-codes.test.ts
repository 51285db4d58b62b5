import { runsIn } from './colour-codes';

test.each([
  ['\x1b[1;31mfail\x1b[22m red\x1b[39m end', ['fail rgb(187, 0, 0) bold', ' red rgb(187, 0, 0)', ' end']],
  ['\x1b[42m\x1b[30m PASS \x1b[m ok', [' PASS  rgb(0, 187, 0)', ' ok']],
  ['\x1b[38;5;196ma\x1b[38;2;1;2;3;1mb', ['a rgb(255, 0, 0)', 'b rgb(1, 2, 3) bold']],
  ['\x1b[8mconcealed\x1b[2K\x1b]0;title\x07', ['concealed']],
  ['10%\r\x1b[92m100%\r\n', ['100%\n rgb(0, 255, 0)']],
])('the output %j is the runs %j', (output, runs) => {
  expect(
    runsIn(output).map(({ text, colour, isBold }) =>
      [text, colour, isBold && 'bold'].filter(Boolean).join(' '),
    ),
  ).toEqual(runs);
});
