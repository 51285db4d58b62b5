import { LIMITS } from '@landq/contracts';
import { migrate } from '@landq/database';
import { migrations } from '@landq/storage';
import { freshDatabase } from '@landq/testing';
import { logTail, logWriterFor, readLog } from './logs';

const runNumbered = (n) => ({ queue: 'main', n });
const [cut, tail] = [runNumbered(3), runNumbered(4)];

let store;
beforeAll(async () => migrate((store = await freshDatabase()).db, migrations));
afterAll(() => store.drop());

async function readAll(run) {
  let part = await readLog(store.db, run, 0);
  const from = part.offset;
  let { text } = part;
  while (!part.atEnd) text += (part = await readLog(store.db, run, part.nextOffset)).text;
  return { from, text };
}

test.each([
  ['as it comes', true, runNumbered(1)],
  ['only at the end', false, runNumbered(2)],
])('a log that is stored %s keeps its last 10 MiB', async (_, flushing, run) => {
  const log = logWriterFor(store.db, run);
  const pieces = Array.from({ length: 13 }, (_, n) => String.fromCharCode(97 + n).repeat(1_000_003));
  for (const piece of pieces) {
    log.write(Buffer.from(piece));
    if (flushing) await log.flush();
  }
  await log.flush();

  const whole = pieces.join('');
  const { from, text } = await readAll(run);
  expect(from).toBe(whole.length - LIMITS.logBytes);
  expect(text === whole.slice(from)).toBe(true);
  const [{ kept }] = await store.db.rows('SELECT SUM(LENGTH(bytes)) AS kept FROM job_logs WHERE n = ?', [
    run.n,
  ]);
  expect(Number(kept)).toBeLessThan(LIMITS.logBytes * 1.05);
});

test('a character that is cut in two is read whole', async () => {
  const log = logWriterFor(store.db, cut);
  const bytes = Buffer.from('go 🚂');
  log.write(bytes.subarray(0, -2));
  await log.flush();
  const first = await readLog(store.db, cut, 0);
  log.write(bytes.subarray(-2));
  await log.flush();

  expect([first.text, (await readLog(store.db, cut, first.nextOffset)).text]).toEqual(['go ', '🚂']);
});

test('a tail is the last lines, without colours', async () => {
  const log = logWriterFor(store.db, tail);
  log.write(Buffer.from('one\r\ntwo\r\n\x1b[31mthree\x1b[0m\n\n'));
  await log.flush();
  expect(await logTail(store.db, tail, 2)).toBe('two\nthree');
});
