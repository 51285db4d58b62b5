import { ActivityLog } from './activity-log';
import { clipped } from './clipped';

const call = (id, more) => ({
  type: 'tool_call',
  id,
  kind: 'edit',
  title: 'Edit',
  status: 'pending',
  ...more,
});
const diffs = (count, patch) => Array.from({ length: count }, (_, n) => ({ path: `${n}.js`, patch }));
const plan = (count) => ({
  type: 'plan',
  id: 'plan',
  entries: Array(count).fill({ content: 'a', status: 'pending' }),
});

test('a cut falls between characters, and counts them', () => {
  expect(clipped('😀'.repeat(10), 6)).toBe('😀\n[8 characters left out]\n😀');
});

test('the files and steps that are left out are counted', () => {
  const log = new ActivityLog();
  const item = log.admit(call('many', { diffs: diffs(25, 'x'.repeat(7_000)) }));
  expect([item.diffs.length, item.omittedFiles]).toEqual([9, 16]);
  expect(log.admit(plan(53))).toMatchObject({ entries: { length: 50 }, omittedEntries: 3 });
});

test("past a turn's limit, each count is of the whole item and not of its shortened form", () => {
  const log = new ActivityLog();
  for (let n = 0; n < 30; n++) log.admit(call(`${n}`, { output: 'x'.repeat(8_000) }));
  const long = 'x'.repeat(20_000);
  const note = expect.stringMatching(/^\[20000 characters left out/);

  expect(log.admit(call('late', { output: long, diffs: diffs(25, long) }))).toMatchObject({
    output: note,
    omittedFiles: 25,
  });
  expect(log.admit({ type: 'permission', id: 'asked', title: 'ls', detail: long }).detail).toEqual(note);
  expect(log.admit(plan(60))).toMatchObject({ entries: [], omittedEntries: 60 });
});
