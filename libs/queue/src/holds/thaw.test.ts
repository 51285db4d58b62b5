import { parseConfig } from '@landq/config';
import { hasBegun, instanceOf } from './freezes';
import { lastFreezeHolding } from './thaw';

const FRIDAY_NOON = Date.parse('2027-01-08T12:00:00Z');

function endOf(weekly, oneOffs, priority = 0) {
  const text = JSON.stringify({ queues: { main: { repo: 'r', build: { command: 'x' }, freezes: weekly } } });
  const all = [
    ...parseConfig(text, 'landq.yaml').queues.main.freezes.map((each) => instanceOf(each, FRIDAY_NOON)),
    ...oneOffs.map(([from, until, allowPriority = null]) => ({
      startsAt: Date.parse(`2027-01-${from}:00Z`),
      endsAt: until && Date.parse(`2027-01-${until}:00Z`),
      allowPriority,
    })),
  ];
  const freezes = all.filter((freeze) => hasBegun(freeze, FRIDAY_NOON));
  const holds = { freezes, comingFreezes: all.filter((freeze) => !freezes.includes(freeze)) };
  const { endsAt } = lastFreezeHolding(holds, priority);
  return endsAt && new Date(endsAt).toISOString().slice(8, 16);
}

const WEEKEND = { reason: 'weekend', from: 'Fri 16:00', until: 'Mon 08:00' };

test.each([
  ['a gap ends it', [WEEKEND], [['08T00:00', '08T15:00']], '08T15:00'],
  ['one that begins as another ends goes on', [WEEKEND], [['08T00:00', '08T16:00']], '11T08:00'],
  ["a later week's freeze goes on", [WEEKEND], [['08T00:00', '23T00:00']], '25T08:00'],
  [
    'one with no end has none',
    [WEEKEND],
    [
      ['08T00:00', '09T00:00'],
      ['10T00:00', null],
    ],
    null,
  ],
  [
    'one that the priority passes does not count',
    [WEEKEND],
    [
      ['08T00:00', '08T14:00'],
      ['08T13:00', null, 0],
    ],
    '08T14:00',
  ],
  [
    'weekly ones that cover the week never end',
    [WEEKEND, { reason: 'week', from: 'Mon 08:00', until: 'Fri 16:00' }],
    [],
    null,
  ],
])('of freezes in a row, %s', (_, weekly, oneOffs, end) => {
  expect(endOf(weekly, oneOffs)).toBe(end);
});
