import { waitFor } from '@landq/testing';
import type { Driver } from '../driver';

const DAY_MS = 86_400_000;

export const inDays = (days: number): string => new Date(Date.now() + days * DAY_MS).toISOString();

async function tryBranch(
  team: Driver,
  branch: string,
  files: Record<string, string>,
  from?: string,
): Promise<number> {
  await team.repo.commit(branch, files, { from });
  return (await team.api.submitTry([branch])).id;
}

/** A force push removes a landed change, and a later one would bring it back. */
async function purge(team: Driver): Promise<void> {
  const before = await team.repo.tip();
  const { landedSha } = await team.ended(await team.land('leaked'));
  await team.push('rewritten', undefined, before);
  await team.ended(await team.land('on-leaked', undefined, { from: String(landedSha) }));
}

/** A freeze that a bumped request passes, a revert, a retry, tries with each result, and a purge. */
export async function teamHistory(team: Driver): Promise<void> {
  const { api } = team;
  const start = await team.repo.tip();
  const { id: freeze } = await api.freeze({ reason: 'release 4.2', allowPriority: 100 });
  const hotfix = await team.land('hotfix', { price: 'lower' });
  await team.build(hotfix, 'passed');
  await api.bump(hotfix, 100, 'fixes the outage');
  await team.ended(hotfix);

  const withdrawn = await team.land('withdrawn');
  await api.cancel(withdrawn, 'too early');
  await team.ended(withdrawn);
  await api.unfreeze(Number(freeze), 'the release is out');
  await team.ended((await api.retry(withdrawn, 'now is the time')).id);

  const tries = [
    await tryBranch(team, 'try-passes', { fine: '' }),
    await tryBranch(team, 'try-fails', { 'build-BAD': '' }),
    await tryBranch(team, 'try-conflicts', { price: 'higher' }, start),
  ];
  for (const n of tries) await waitFor(`try ${n} to end`, async () => (await api.try(n)).endedAt);
  await team.ended((await api.revert(hotfix, { reason: 'it breaks checkout' })).id);
  await purge(team);
}

/** A passed build that a freeze holds, a freeze to come, a running try and one that waits for its slot. */
export async function teamInFlight(team: Driver): Promise<void> {
  await team.api.freeze({ reason: 'release 4.3', until: inDays(2), allowPriority: 100 });
  await team.api.freeze({ reason: 'the holidays', from: inDays(7), until: inDays(14) });
  await team.build(await team.land('frozen'), 'passed');
  await team.buildOfTry(await tryBranch(team, 'try-runs', { 'build-HOLD-last': '' }));
  await tryBranch(team, 'try-waits', { 'build-BAD': '' });
}
