import { migrate } from '@landq/database';
import { createQueues, indexRowsOf, insertRequests, insertRequestTerms, migrations } from '@landq/storage';
import { freshDatabase } from '@landq/testing';
import { cursorOf, searchRequests } from './search';

const ENDED = 3_000;
const SHA = '0'.repeat(40);
const PULL = {
  number: 77,
  url: '',
  title: 'Überarbeite 100% of the 購物車',
  author: 'Carol',
  branch: 'fix/cart_total',
  fork: false,
  base: 'main',
};
const NULLS = Object.fromEntries(
  'keyHash metadata agentId scopes scopeNote hold heldBy deferredEnding authors timing retry revert revertOf undoes'
    .split(' ')
    .map((key) => [key, null]),
);

function request(n) {
  const status = n > ENDED ? 'speculating' : n === 9 ? 'cancelled' : 'landed';
  return {
    ...NULLS,
    queue: 'main',
    n,
    status,
    strategy: 'squash',
    priority: 0,
    shasHash: SHA,
    tipSeen: SHA,
    holdNeedsPerson: false,
    destination: { repo: 'shop', target: 'main' },
    changes: [
      n === 5
        ? { ref: '#77', fullRef: null, sha: SHA, pull: PULL }
        : { ref: `feature-${n}`, fullRef: null, sha: SHA },
    ],
    history: [{ at: '', status: 'accepted', actor: n % 1000 === 1 ? 'alice' : 'bob' }],
    ending: n > ENDED ? null : { status, reason: { kind: status, message: '' }, landedSha: SHA },
    createdAt: n,
    // Request 2 was slow, and pairs of the others ended in the same millisecond.
    endedAt: n > ENDED ? null : n === 2 ? 2 * ENDED : n - (n % 2),
  };
}

let store;
const requests = Array.from({ length: ENDED + 2 }, (_, at) => request(at + 1));
beforeAll(async () => {
  const { db } = (store = await freshDatabase());
  await migrate(db, migrations);
  await createQueues(db, ['main']);
  await insertRequests(db, requests);
});
afterAll(() => store.drop());

const CASES = [
  [{}, [3002, 3001, 2, 3000, 2999]],
  [{ status: ['landed', 'rejected', 'cancelled', 'error'] }, [2, 3000, 2999, 2998, 2997]],
  [{ status: ['cancelled'], author: 'bob' }, [9]],
  [{ author: 'Alice' }, [3001, 2001, 1001, 1]],
  [{ author: 'carol' }, [5]],
  [{ search: 'feature-17' }, [17]],
  [{ search: 'feat alice' }, [3001, 2001, 1001, 1]],
  [{ search: '#77' }, [5]],
  [{ search: 'https://git.example.com/acme/shop/pulls/77/files' }, [5]],
  [{ search: 'fix/cart_total' }, [5]],
  [{ search: 'überarb 購物' }, [5]],
  [{ search: '%' }, []],
  [{ search: "' OR 1=1 --" }, []],
];
const find = async (db, search, before = Number.MAX_SAFE_INTEGER) =>
  searchRequests(db, 'main', { status: [], ...search }, { before, limit: 5 });
const numbers = (rows) => rows.map(({ n }) => n);

describe('with the index', () => {
  beforeAll(async () => {
    const ended = requests.slice(0, ENDED);
    await insertRequestTerms(store.db, ended.flatMap(indexRowsOf));
  });

  test.each(CASES)('%j reads about as many rows as it shows', (search, expected) =>
    store.db.session(async (db) => {
      const rowsRead = async () =>
        (await db.rows("SHOW SESSION STATUS LIKE 'Handler_read_%'"))
          .filter((row) => /_(key|next|prev)$/.test(row.Variable_name))
          .reduce((sum, row) => sum + Number(row.Value), 0);
      const before = await rowsRead();
      expect(numbers(await find(db, search))).toEqual(expected);
      expect((await rowsRead()) - before).toBeLessThan(60);
    }),
  );

  test('pages follow one another with no gap and no repeat', async () => {
    const after = async (n) =>
      numbers(await find(store.db, { search: 'feature' }, cursorOf(requests[n - 1])));
    expect(await after(3002)).toEqual([3001, 2, 3000, 2999, 2998]);
    expect(await after(2999)).toEqual([2998, 2997, 2996, 2995, 2994]);
  });
});
