import { migrate } from '@landq/database';
import {
  claimForgeLease,
  createForgeState,
  getForgeState,
  migrations,
  releaseForgeLease,
  updateForgeState,
} from '@landq/storage';
import { freshDatabase, waitFor } from '@landq/testing';
import { withForgeLease } from './lease';

let store;
let writes;
let queueContext;
beforeEach(async () => {
  const { db } = (store = await freshDatabase());
  await migrate(db, migrations);
  await createForgeState(db, 'main', 0);
  writes = [];
  const forge = { addComment: async (_, text) => writes.push(text), callsLeft: () => 1 };
  const remote = { push: async (ref) => writes.push(ref) };
  queueContext = { db, queue: 'main', remote, forge: async () => forge, memory: {} };
});
afterEach(() => {
  jest.restoreAllMocks();
  return store.drop();
});

function isRefused(forge) {
  try {
    return !forge.callsLeft();
  } catch {
    return true;
  }
}

test('a round whose lease another replica has had writes nothing more, and the next round does', async () => {
  await withForgeLease(queueContext, async ({ db, remote, forge: openForge }) => {
    const forge = await openForge();
    await forge.addComment(1, 'while held');
    // The lease lapses, and another replica takes a whole round.
    await releaseForgeLease(store.db, 'main', (await getForgeState(store.db, 'main')).owner);
    await claimForgeLease(store.db, 'main', 'another', 1_000);
    await releaseForgeLease(store.db, 'main', 'another');
    await waitFor('the loss to be noticed', () => isRefused(forge));

    expect(() => forge.addComment(1, 'too late')).toThrow('lost its lease');
    expect(() => remote.push('refs/heads/late')).toThrow('lost its lease');
    await expect(updateForgeState(db, 'main', { readUpTo: 1 })).rejects.toThrow('lost its lease');
  });
  await withForgeLease(queueContext, async ({ forge }) => (await forge()).addComment(1, 'held again'));
  expect(writes).toEqual(['while held', 'held again']);
  expect(await getForgeState(store.db, 'main')).toMatchObject({ readUpTo: 0 });
});

test('a worker that was frozen past its lease writes nothing, even before its timers run', () =>
  withForgeLease(queueContext, async ({ forge: openForge }) => {
    const forge = await openForge();
    jest.spyOn(performance, 'now').mockReturnValue(performance.now() + 10_000);
    expect(() => forge.addComment(1, 'too late')).toThrow('lost its lease');
  }));
