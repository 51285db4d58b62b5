import { logExcerptOf } from './excerpts';

test("a log's excerpt has the error of a traceback, and a count for failures of one kind", () => {
  const log = [
    "E   ModuleNotFoundError: No module named 'tax'",
    ...Array.from({ length: 20 }, (_, n) => `collected ${n}`),
    ...Array.from({ length: 40 }, (_, n) => `FAILED test_cart.py::test_add[${n}] - assert ${n} == 0`),
    '40 failed',
  ];
  expect(logExcerptOf(log.join('\n'), 5).split('\n')).toEqual([
    log[0],
    '…',
    ...log.slice(21, 24),
    '… and 37 more like it',
    '40 failed',
  ]);
});
