import type { Pushes } from '../../../support/pushes';
import type { Driver } from '../driver';

/** Holds a change's build while `meanwhile` runs. This queue does not poll, so only the runway sees what it did. */
async function landAfter(signed: Driver, name: string, meanwhile: () => Promise<unknown>): Promise<void> {
  const id = await signed.land(name, { [`build-HOLD-${name}`]: '' });
  await signed.build(id);
  await meanwhile();
  signed.site.openGate(`build-HOLD-${name}`);
  await signed.ended(id);
}

/** Signed commits, landings that are refused or handed back, and a change that goes ahead by priority. */
export async function signedHistory(signed: Driver, pushes: Pushes): Promise<void> {
  pushes.refuse('the branch is frozen');
  const refused = await signed.land('refused');
  await signed.until(refused, ({ waitingOn }) => waitingOn?.includes('frozen'));
  pushes.allow();
  await signed.ended(refused);

  await landAfter(signed, 'untested', () => signed.push('direct'));
  await landAfter(signed, 'moved', () => signed.repo.commit('moved', { more: '' }));

  const behind: string[] = [];
  await landAfter(signed, 'first', async () => {
    for (const name of ['second', 'unbuilt']) behind.push(await signed.land(name));
    behind.push(await signed.land('urgent', undefined, { priority: 10 }));
    await signed.stores('batches WHERE queue = ? AND place IS NOT NULL');
  });
  for (const id of behind) await signed.ended(id);
}

/** A push with no answer yet, a cancel that waits for it, and a passed build behind it. */
export async function signedInFlight(signed: Driver, pushes: Pushes): Promise<void> {
  pushes.hold();
  const pushing = await signed.land('pushing');
  await pushes.held();
  await signed.build(await signed.land('behind'), 'passed');
  await signed.api.cancel(pushing);
}
