import { describeChange } from './config-changes';

test.each([
  ['buildBudget', 1, 3, ' (1 → 3)'],
  ['pollInterval', 5_000, 5_400_000, ' (5s → 90m)'],
  ['target', undefined, 'trunk', ' (unset → trunk)'],
  ['repo', 'https://me:old@example.com/a', 'https://me:new@example.com/a', ''],
  ['scopes', 'all', { paths: {} }, ''],
])('a change of %s shows only values that are safe', (key, was, is, values) => {
  const [before, after] = [was, is].map((value) => ({ queues: { v1: {}, 'v1.2': { [key]: value } } }));
  expect(describeChange(before, after, `queues.v1.2.${key}`)).toBe(`queues.v1.2.${key}${values}`);
});
