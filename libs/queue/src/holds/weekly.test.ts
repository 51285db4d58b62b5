import { parseConfig } from '@landq/config';
import { spanAt } from './weekly';

const freezeOf = (from, until, timeZone = 'Europe/Berlin') =>
  parseConfig(
    `queues: { main: { repo: r, build: { command: x }, freezes: [{ reason: r, from: "${from}", until: "${until}", timeZone: ${timeZone} }] } }`,
    'landq.yaml',
  ).queues.main.freezes[0];
const span = (freeze, now) =>
  Object.values(spanAt(freeze, Date.parse(now))).map((time) => new Date(time).toISOString().slice(0, 16));

test('a weekend keeps its times on the wall clock when the clocks change', () => {
  const weekend = freezeOf('Fri 16:00', 'Mon 08:00');
  expect(span(weekend, '2027-03-24T12:00Z')).toEqual(['2027-03-26T15:00', '2027-03-29T06:00']);
  expect(span(weekend, '2027-03-29T05:59Z')).toEqual(['2027-03-26T15:00', '2027-03-29T06:00']);
  expect(span(weekend, '2027-03-29T06:00Z')).toEqual(['2027-04-02T14:00', '2027-04-05T06:00']);
  expect(span(weekend, '2027-10-31T12:00Z')).toEqual(['2027-10-29T14:00', '2027-11-01T07:00']);
});

test('a time that occurs twice or not at all gives the longer freeze', () => {
  const night = freezeOf('sunday 2:15', 'SUN 02:45');
  expect(span(night, '2027-10-30T12:00Z')).toEqual(['2027-10-31T00:15', '2027-10-31T01:45']);
  expect(span(night, '2027-03-27T12:00Z')).toEqual(['2027-03-28T00:15', '2027-03-28T01:45']);
});

test("the day is the zone's own, and a freeze may last nearly the whole week", () => {
  expect(span(freezeOf('Mon 00:30', 'Mon 01:00', 'Pacific/Auckland'), '2027-01-03T11:45Z')).toEqual([
    '2027-01-03T11:30',
    '2027-01-03T12:00',
  ]);
  expect(span(freezeOf('Tue 10:00', 'Tue 09:00', 'UTC'), '2027-01-05T08:00Z')).toEqual([
    '2026-12-29T10:00',
    '2027-01-05T09:00',
  ]);
});

test.each([
  [['Fri 4pm', 'Mon 08:00'], /freezes.0.from: must be a day and a time on the 24-hour clock/],
  [['Fri 16:00', 'Mon 08:00', 'Berlin'], /timeZone: must be a time zone such as/],
  [['Fri 16:00', 'friday 16:00'], /until: must differ/],
])('%j is refused with its cause', (written, cause) => {
  expect(() => freezeOf(...written)).toThrow(cause);
});
