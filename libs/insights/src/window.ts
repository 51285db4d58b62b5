import { LIMITS, StatsPeriod, UserError } from '@landq/contracts';
import ms from 'ms';
import { z } from 'zod';

/** A window of time, which is divided into steps of equal length. */
export interface Window {
  from: number;
  to: number;
  step: number;
}

const Time = z.union(
  [z.iso.datetime({ offset: true }), z.iso.date()],
  'must be a time such as 2027-01-31T09:00:00Z, or a date',
);

export const WindowQuery = z.object({
  period: StatsPeriod.default('24h'),
  from: Time.optional().describe('Default: one period before `to`'),
  to: Time.optional().describe('Default: now'),
});

const PERIOD_STEPS: Record<StatsPeriod, number> = {
  '1h': ms('2m'),
  '24h': ms('1h'),
  '7d': ms('6h'),
  '14d': ms('12h'),
};
const ROUND_STEPS = (
  ['1s', '10s', '1m', '2m', '5m', '15m', '30m', '1h', '3h', '6h', '12h', '1d', '3d', '7d'] as const
).map((step) => ms(step));
const MOST_STEPS = 36;

export function windowOf(query: z.output<typeof WindowQuery>): Window {
  if (query.from === undefined && query.to === undefined) {
    const step = PERIOD_STEPS[query.period];
    const to = (Math.floor(Date.now() / step) + 1) * step;
    return { from: to - ms(query.period), to, step };
  }
  const to = query.to ? Date.parse(query.to) : Date.now() + 1;
  const from = query.from ? Date.parse(query.from) : to - ms(query.period);
  if (from >= to) throw new UserError('invalid', `from: must be before ${query.to ? '"to"' : 'now'}`);
  if (to - from > LIMITS.statsDays * ms('1d'))
    throw new UserError('invalid', `from: the window is over the limit of ${LIMITS.statsDays} days`);
  return { from, to, step: ROUND_STEPS.find((step) => step * MOST_STEPS >= to - from) ?? ms('14d') };
}
