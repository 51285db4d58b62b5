import type { Driver } from '../driver';

async function landings(main: Driver): Promise<void> {
  const { repo } = main;
  const metadata = { ticket: 'SHOP-1', labels: ['café', '🚀'], nested: { count: 2, empty: null } };
  await main.ended(await main.land('squashed', undefined, { metadata, idempotencyKey: 'first' }));

  await repo.commit('rebased', { 'api/one': '1' });
  await main.ended(await main.land('rebased', { 'api/two': '2' }, { strategy: 'rebase' }));

  await repo.commit('lower', { 'docs/lower': '' });
  await repo.onRemote('tag', 'v1', 'lower');
  const upper = await repo.commit('upper', { 'in-no-scope': '' }, { from: 'lower' });
  await main.ended(await main.submit(['v1', upper], { strategy: 'merge' }));
}

async function otherEndings(main: Driver, start: string): Promise<void> {
  const { api, repo } = main;
  await main.ended(await main.submit([await repo.tip()]));
  await main.ended(await main.land('same', { 'web/squashed': 'squashed' }, { from: start }));
  await main.ended(await main.land('conflicting', { 'web/squashed': 'other' }, { from: start }));
  await main.ended(await main.land('broken', { 'api/build-BAD': '' }));

  const moved = await main.land('moved', { 'web/build-HOLD-never': '' });
  const above = await main.land('above', undefined, { from: 'moved' });
  await main.build(above);
  await repo.commit('moved', { 'web/more': '' });
  await main.ended(moved);
  await main.ended(above);

  await main.whileRefusing('INSERT ON batches', 'TRUE', async () => main.ended(await main.land('unlucky')));
  await api.pause('a release is being cut');
  await api.resume();
}

/** A bad direct push among good ones, which stovepipe finds by a search, tries by scope and reverts. */
async function search(main: Driver): Promise<void> {
  await main.tipIs('green');
  await main.validation(await main.push('slow', { 'web/verify-HOLD-search': '' }));
  await main.push('harmful', { 'web/verify-BAD': '', 'api/harmful': '' });
  await main.push('harmless');
  await main.tipIs('head');
  main.site.openGate('verify-HOLD-search');
  await main.stores('target_commits WHERE queue = ? AND revert IS NOT NULL');
  await main.tipIs('green');
}

/** Command builds with scopes: each strategy, most endings, and a culprit. */
export async function mainHistory(main: Driver): Promise<void> {
  const start = await main.repo.tip();
  await main.tipIs('green');
  await landings(main);
  await otherEndings(main, start);
  await search(main);
}

/** A validation that will be red, and running builds of a stack and of a change that will fail. */
export async function mainInFlight(main: Driver): Promise<void> {
  await main.tipIs('green');
  await main.stores(
    "queues WHERE name = ? AND NOT EXISTS (SELECT 1 FROM messages WHERE topic = 'webhook' AND state = 'pending')",
  );
  main.site.receiver.isDown = true;
  const subtle = await main.land('subtle', { 'web/verify-BAD': '', 'web/verify-HOLD-last': '' });
  await main.validation((await main.ended(subtle)).landedSha);

  await main.land('running', { 'api/build-HOLD-last': '' });
  await main.build(await main.land('stacked', { 'api/stacked': '' }, { from: 'running' }));
  await main.build(await main.land('failing', { 'docs/build-HOLD-last': '', 'docs/build-BAD': '' }));
}
