import type { RejectionKind, StatsPeriod, StatsView, Tally } from '@landq/contracts';
import { type ReactNode, useState } from 'react';
import { useStats } from '../data/queries';
import { pluralize, duration, formatNumber } from '../format';
import { Card, SegmentedControl, PageHead, Stat } from '../components/layout';
import { Loaded } from '../components/states';
import { Chart } from './chart';

const PERIODS: Record<string, StatsPeriod> = {
  '1 hour': '1h',
  '24 hours': '24h',
  '7 days': '7d',
  '14 days': '14d',
};
const TIME_TICKS = [1, 60, 3_600].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit));

const CAUSES: Record<RejectionKind, string> = {
  'build-failed': 'Build failed',
  conflict: 'Merge conflict',
  'build-timeout': 'Build timed out',
  stale: 'Branch moved',
  invalid: 'Invalid',
};

const buildsPerChange = ({ builds, landed }: Tally): number | null => (landed > 0 ? builds / landed : null);

function Totals({ total }: { total: Tally }): ReactNode {
  const { landed, rejected, p50Sec, p95Sec, builds, ciSec } = total;
  const perChange = buildsPerChange(total);
  return (
    <div className="stats">
      <Stat label="Landed" value={formatNumber(landed)}>
        {formatNumber(rejected)} rejected
      </Stat>
      <Stat label="Median time to land" value={p50Sec === null ? '–' : duration(p50Sec)}>
        {p95Sec !== null && `95% within ${duration(p95Sec)}`}
      </Stat>
      <Stat label="Builds per landed change" value={perChange === null ? '–' : formatNumber(perChange)}>
        {pluralize(builds, 'build')} in all
      </Stat>
      <Stat label="CI time" value={duration(ciSec)}>
        {landed > 0 && `${duration(ciSec / landed)} per landed change`}
      </Stat>
    </div>
  );
}

function Rejections({ rejections }: Pick<StatsView, 'rejections'>): ReactNode {
  const most = Math.max(1, ...rejections.map(({ count }) => count));
  return (
    <Card title="Rejections by cause">
      <ul className="causes">
        {rejections
          .toSorted((a, b) => b.count - a.count)
          .map(({ kind, count }) => (
            <li key={kind}>
              {CAUSES[kind]}
              <span className="track">
                <i style={{ width: `${(100 * count) / most}%` }} />
              </span>
              <strong>{formatNumber(count)}</strong>
            </li>
          ))}
      </ul>
    </Card>
  );
}

export function InsightsPage(): ReactNode {
  const [chosen, setPeriod] = useState<StatsPeriod>();
  // If all of the day's builds ran in the last hour, show that hour, since 24 hours would be a single bar.
  const [buildsInHour, buildsInDay] = [useStats('1h'), useStats('24h')].map(({ data }) => data?.total.builds);
  const period = chosen ?? (buildsInDay && buildsInHour === buildsInDay ? '1h' : '24h');
  return (
    <>
      <PageHead title="Insights" about="How long changes take, and what they cost">
        <SegmentedControl label="Period" options={PERIODS} value={period} onChange={setPeriod} />
      </PageHead>
      <Loaded query={useStats(period)}>
        {({ total, steps, rejections }) => (
          <>
            <Totals total={total} />
            <div className="charts">
              <Chart
                title="Time to land"
                steps={steps}
                ticks={TIME_TICKS}
                format={duration}
                series={[
                  { name: '95th percentile', tone: 'tone-faint', value: ({ p95Sec }) => p95Sec },
                  { name: 'Median', tone: 'tone-accent', value: ({ p50Sec }) => p50Sec },
                ]}
              />
              <Chart
                title="Builds per landed change"
                steps={steps}
                format={formatNumber}
                series={[{ name: 'Builds', tone: 'tone-accent', value: buildsPerChange }]}
              />
              <Chart
                title="Outcomes"
                steps={steps}
                format={formatNumber}
                beside
                series={[
                  { name: 'Landed', tone: 'tone-good', value: ({ landed }) => landed },
                  { name: 'Rejected', tone: 'tone-bad', value: ({ rejected }) => rejected },
                ]}
              />
              <Rejections rejections={rejections} />
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}
