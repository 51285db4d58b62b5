import type { ReplayView, Waited } from '@landq/contracts';

/** The parts of a wait, in the order in which a request meets them. */
export const WAIT_LABELS: [keyof Waited, string][] = [
  ['readySec', 'Approvals and checks'],
  ['slotSec', 'A build slot'],
  ['buildSec', 'Own builds'],
  ['aheadSec', 'Changes ahead'],
  ['heldSec', 'Pause, freeze or outage'],
  ['landingSec', 'The push'],
];

/** How far `value` is from `base`, as in `+12%`. */
export function percentChange(value: number, base: number): string {
  if (base === 0) return value === 0 ? '0%' : 'more';
  const percent = Math.round((100 * (value - base)) / base);
  return `${percent > 0 ? '+' : ''}${percent || 0}%`;
}

/** Beyond this share, a replay is too far from what happened for its figures to be relied on. */
const TRUSTED_ERROR = 0.25;

export function describeAccuracy({ real, scenarios: [present], requests, leftOut }: ReplayView): string {
  if (!present) return 'No request that a build decided ended in this window, so there is nothing to replay.';
  const counts = `${requests} ${requests === 1 ? 'request was' : 'requests were'} replayed${leftOut > 0 ? `, and ${leftOut} left out` : ''}.`;
  const errors = `Against what happened, the replay of the present settings is off by ${percentChange(present.p50Sec, real.p50Sec)} in the median wait, and by ${percentChange(present.ciSec, real.ciSec)} in CI time.`;
  const isClose = (['p50Sec', 'ciSec'] as const).every(
    (key) => Math.abs(present[key] - real[key]) <= TRUSTED_ERROR * real[key],
  );
  return `${counts} ${errors}${isClose ? '' : ' That is far, so take the other rows only as a hint.'}`;
}
