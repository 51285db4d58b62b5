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
  branch: 'fix/cart_total/JIRA-4821-UserProfilePage',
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
    awaitsOwner: n === 9,
    scopes: n === 7 ? ['billing'] : null,
    revertOf: n === 40 ? 22 : null,
    destination: { repo: 'shop', target: 'main' },
    changes: [
      n === 5
        ? { ref: '#77', fullRef: null, sha: SHA, pull: PULL }
        : { ref: `feature-${n}`, fullRef: null, sha: SHA },
    ],
    history: [{ at: '', status: 'accepted', actor: n % 1000 === 1 ? 'alice' : 'bob' }],
    ending:
      n > ENDED
        ? null
        : {
            status,
            reason: { kind: status, message: '' },
            landedSha: n === 8 ? '5056208dad'.padEnd(40, '9') : SHA,
          },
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
  [{ search: 'main/22' }, [40, 22]],
  [{ search: 'main/3001' }, [3001]],
  [{ search: 'Revert of main/22' }, [40]],
  [{ search: 'JIRA-482' }, [5]],
  [{ search: 'profile' }, [5]],
  [{ search: 'ProfilePage' }, [5]],
  [{ search: 'billing' }, [7]],
  [{ search: '5056208d' }, [8]],
  [{ needs: 'owner', author: 'bob' }, [9]],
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

  test('the start of a number or of a short word is matched only if the whole finds nothing, on every page', async () => {
    expect(numbers(await find(store.db, { search: 'JIRA-48' }))).toEqual([5]);
    expect(numbers(await find(store.db, { search: 'fix/ca' }))).toEqual([5]);
    expect(await find(store.db, { search: 'feature-299' }, cursorOf(requests[298]))).toEqual([]);
    expect(await find(store.db, { search: 'feature-170 bob' }, cursorOf(requests[1709]))).toMatchObject([
      { n: 170 },
    ]);
  });

  test('pages follow one another with no gap and no repeat', async () => {
    const after = async (n) =>
      numbers(await find(store.db, { search: 'feature' }, cursorOf(requests[n - 1])));
    expect(await after(3002)).toEqual([3001, 2, 3000, 2999, 2998]);
    expect(await after(2999)).toEqual([2998, 2997, 2996, 2995, 2994]);
  });
});
