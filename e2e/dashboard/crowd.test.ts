import { findRecipes, getBatch, getRequest, hashOf, insertBatches, insertRequests } from '@landq/storage';
import { World } from '../support';
import { browserTest, button, inBrowser, region, shows } from './suite';

const SCOPES = ['a', 'b', 'c', 'd'];
const SIZE = 1_000;

/** Copies of one real request, since fetching and scoping a thousand would only test the pipeline again. */
async function fillLine(world) {
  const { db } = world.store;
  await world.ci.running(await world.land('first', { 'b/file': '' }));
  const [request, batch] = [await getRequest(db, 'main', 1), await getBatch(db, 'main', 1)];
  const recipes = (await findRecipes(db, 'main', [1])).get(1);
  const copies = Array.from({ length: SIZE - 1 }, (_, at) => ({ n: at + 2, scopes: [SCOPES[(at + 2) % 4]] }));
  const own = (n) => ({ shasHash: hashOf(n), changes: [{ ...request.changes[0], ref: `change-${n}` }] });
  await db.transaction(async (tx) => {
    await tx.run("UPDATE queues SET in_flight = ?, last_request = ? WHERE name = 'main'", [SIZE, SIZE]);
    await insertRequests(
      tx,
      copies.map((copy) => ({ ...request, ...copy, ...own(copy.n) })),
    );
    await insertBatches(
      tx,
      copies.map((copy) => ({ ...batch, ...copy, recipes })),
    );
  });
  await world.api.pause();
}

async function browse(page, world) {
  await fillLine(world);

  for (const scope of SCOPES) await shows(region(page, `Lane ${scope}`), '250 requests');
  expect(await page.locator('.rail a.row').count()).toBe(60);
  await button(region(page, 'Lane a'), 'Show 200 more of 235 requests').click();
  await button(region(page, 'Lane a'), 'Show 35 more requests').click();
  await shows(region(page, 'Lane a'), 'change-1000');
  expect(await region(page, 'Lane a').getByRole('link').count()).toBe(250);

  await page.getByLabel('Filter requests').fill('change-999');
  await shows(region(page, 'Lane d'), /^1 request$/);
  await world.api.cancel(999);
  await shows(page, 'No request in flight matches');
  await shows(page.getByRole('group', { name: 'In flight' }), '999');
}

browserTest(
  'with 1,000 requests in flight, each can be reached, and the page stays small and live',
  async () => {
    const paths = Object.fromEntries(SCOPES.map((scope) => [scope, [`${scope}/**`]]));
    const world = await World.create({ queue: { scopes: { paths }, buildBudget: 1 } });
    try {
      await inBrowser(browse)(await world.start());
    } finally {
      await world.destroy();
    }
  },
);
