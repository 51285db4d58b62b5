import { waitFor } from '@landq/testing';
import type { Driver } from '../driver';
import { inDays } from './team';

/** Lands a change whose test fails once, and passes from its rerun on. */
async function landFlake(tested: Driver, name: string): Promise<void> {
  const id = await tested.land(name, { [`FLAKE-${name}`]: '' });
  const build = await tested.build(id);
  await waitFor('the rerun', async () => (await tested.api.log(build.id)).text.includes('waiting to rerun'));
  tested.site.openGate(`FLAKE-${name}`);
  await tested.ended(id);
}

/** A test that becomes known to flake, one that rejects a change, and its quarantine. */
export async function testedHistory(tested: Driver): Promise<void> {
  const { api } = tested;
  await landFlake(tested, 'unknown');
  await landFlake(tested, 'known');

  const broken = await tested.land('broken', { BROKEN: '' });
  await tested.ended(broken);
  for (const test of ['totals', 'checkout']) {
    await api.quarantine({ test, classname: 'cart', reason: 'races with the clock', until: inDays(7) });
  }
  await api.liftQuarantine('checkout', 'it is mended');
  await tested.ended((await api.retry(broken)).id);
  await tested.ended(await tested.land('mended', { BROKEN: null }));
}

/** A passed build with its reports, and a running one. No test of theirs fails. The runway must not be running. */
export async function testedInFlight(tested: Driver): Promise<void> {
  await tested.build(await tested.land('passed'), 'passed');
  await tested.build(await tested.land('running', { 'build-HOLD-last': '' }));
}
