import { migrate } from '@landq/database';
import { withScopes } from '@landq/planner';
import { createQueues, getBuild, insertBuilds, migrations, updateBuild, withQueueLock } from '@landq/storage';
import { freshDatabase } from '@landq/testing';
import { learnThatCiWorks } from './ci-health';

const SHA = '0'.repeat(40);

let store;
let db;
let lastQueue = 0;

beforeAll(async () => {
  ({ db } = store = await freshDatabase());
  await migrate(db, migrations);
});
afterAll(() => store.drop());

const build = (status, batches, startedAt, endedAt, more) => ({
  status,
  batches,
  startedAt,
  endedAt,
  covers: ['web'],
  tree: batches.join() || 'bare',
  live: true,
  ...more,
});
const failed = (...args) => build('failed', ...args);
const passed = (...args) => build('passed', ...args);
const RETIRED = { live: false };

/** Stores the builds, of which the last has just passed, and returns what that means for `failure`. */
async function fateOf(failure, others) {
  const queue = `q${++lastQueue}`;
  await createQueues(db, [queue]);
  const rows = [failure, ...others]
    .toSorted((a, b) => a.startedAt - b.startedAt)
    .map((row, at) => ({ ...row, queue, n: at + 1, targetVersion: 1, isSubject: row === failure }));
  for (const { n, batches, covers, status, startedAt, endedAt, tree, live } of rows) {
    const plan = { batches, covers, vouches: 0, targetVersion: 1, targetSha: SHA, rerun: 0 };
    await insertBuilds(db, [{ ...plan, queue, n, createdAt: startedAt }]);
    const subject = { settings: '', headSha: SHA, baseSha: SHA, baseTree: SHA, tree };
    await updateBuild(db, { queue, n }, { ...subject, status, startedAt, endedAt, live });
  }

  await withQueueLock(db, queue, (locked) => {
    const earlierPasses = rows.slice(0, -1).filter(({ status }) => status === 'passed');
    locked.state.passedAt = Math.max(0, ...earlierPasses.map(({ endedAt }) => endedAt));
    locked.state.green = withScopes(locked.state.green, ['*']);
    return learnThatCiWorks(locked, rows.at(-1));
  });
  const { live, confirmed } = await getBuild(db, queue, rows.find(({ isSubject }) => isSubject).n);
  return live ? (confirmed ? 'counts' : 'waits') : 'is built again';
}

describe('a failure from the time when the bare target was failing is built again', () => {
  test.each([
    ['after a landing has retired the build of the bare target', [failed([], 30, 40, RETIRED)]],
    ['after a build from before the outage has passed during it', [passed([1], 5, 25), failed([], 30, 40)]],
    ['if its tree also failed in an earlier outage', [failed([1, 2], 1, 2, RETIRED), failed([], 30, 40)]],
    ['if the bare target failed first', [failed([], 1, 2, RETIRED)]],
    ['if the bare target failed in another scope', [failed([], 30, 40, { ...RETIRED, covers: ['api'] })]],
  ])('%s', async (_, before) => {
    expect(await fateOf(failed([1, 2], 10, 20), [...before, passed([3], 50, 60)])).toBe('is built again');
  });
});

describe('a failure counts', () => {
  test.each([
    ['if the bare target has not failed', []],
    ['if CI had recovered before it began', [failed([], 1, 2, RETIRED), passed([], 5, 15)]],
    [
      'the second time, although another scope stays red',
      [failed([1, 2], 1, 2, RETIRED), failed([], 30, 40, { covers: ['api'] })],
    ],
  ])('%s', async (_, before) => {
    expect(await fateOf(failed([1, 2], 10, 20), [...before, passed([3], 50, 60)])).toBe('counts');
  });
});
