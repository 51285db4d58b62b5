import type { RejectionKind, StatsView, Tally } from '@landq/contracts';
import type { ReactNode } from 'react';
import { useStats } from '../data/queries';
import { duration, formatNumber, pluralize, shortTime } from '../format';
import { Card, PageHead, Stat } from '../components/layout';
import { Loaded } from '../components/states';
import { Chart, TIME_TICKS } from './chart';
import { Replay } from './replay';
import { Slowest, SlowestJobs, WaitChart, WaitedCard } from './waits';
import { useChosenWindow, WindowPicker } from './window-picker';

const CAUSES: Record<RejectionKind, string> = {
  'build-failed': 'Build failed',
  conflict: 'Merge conflict',
  'build-timeout': 'Build timed out',
  stale: 'Branch moved',
  invalid: 'Invalid',
};

/** A change that was on the target already needed no build, so it is left out. */
function perLandedChange(amount: number, { landed, alreadyLanded }: Tally): number | null {
  return landed > alreadyLanded ? amount / (landed - alreadyLanded) : null;
}

const buildsPerChange = (tally: Tally): number | null => perLandedChange(tally.builds, tally);

function Totals({ total }: { total: Tally }): ReactNode {
  const { landed, rejected, cancelled, errors, p50Sec, p95Sec, builds, ciSec, savedCiSec } = total;
  const perChange = buildsPerChange(total);
  const ciSecPerChange = perLandedChange(ciSec, total);
  return (
    <div className="stats">
      <Stat label="Landed" value={formatNumber(landed)}>
        {formatNumber(rejected)} rejected, {formatNumber(cancelled)} cancelled
        {errors > 0 && `, ${pluralize(errors, 'error')}`};{' '}
        {formatNumber(landed + rejected + cancelled + errors)} in all
      </Stat>
      <Stat label="Median time to land" value={p50Sec === null ? '–' : duration(p50Sec)}>
        {p95Sec !== null && `95% within ${duration(p95Sec)}`}
      </Stat>
      <Stat label="Builds per landed change" value={perChange === null ? '–' : formatNumber(perChange)}>
        {pluralize(builds, 'build')} in all
        {total.alreadyLanded > 0 &&
          `; ${formatNumber(total.alreadyLanded)} on the target already, and left out`}
      </Stat>
      <Stat label="CI time" value={duration(ciSec)}>
        {ciSecPerChange !== null && `${duration(ciSecPerChange)} per landed change`}
        {savedCiSec > 0 && `; reuse saved ${duration(savedCiSec)}`}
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
  const chosen = useChosenWindow();
  // If all of the day's builds ran in the last hour, show that hour, since 24 hours would be a single bar.
  const [buildsInHour, buildsInDay] = [useStats({ period: '1h' }), useStats({ period: '24h' })].map(
    ({ data }) => data?.total.builds,
  );
  const window = chosen ?? { period: buildsInDay && buildsInHour === buildsInDay ? '1h' : '24h' };
  return (
    <>
      <PageHead title="Insights" about="How long changes take, and what they cost">
        <WindowPicker window={window} />
      </PageHead>
      <Loaded query={useStats(window)}>
        {({ total, steps, rejections, buildsSince, slowestChanges, slowestScopes, slowestJobs }) => (
          <>
            <Totals total={total} />
            {buildsSince && (
              <p className="about">
                Builds are kept only since {shortTime(buildsSince)}, so earlier ones are not counted.
              </p>
            )}
            <div className="charts">
              {total.waited && (
                <WaitedCard title="The average landed change waited for" waited={total.waited} />
              )}
              {total.waited && <WaitChart steps={steps} />}
              <SlowestJobs jobs={slowestJobs} />
              <Slowest slowestChanges={slowestChanges} slowestScopes={slowestScopes} />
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
                layout="beside"
                series={[
                  { name: 'Landed', tone: 'tone-good', value: ({ landed }) => landed },
                  { name: 'Rejected', tone: 'tone-bad', value: ({ rejected }) => rejected },
                  { name: 'Cancelled', tone: 'tone-quiet', value: ({ cancelled }) => cancelled },
                  { name: 'Error', tone: 'tone-busy', value: ({ errors }) => errors },
                ]}
              />
              <Rejections rejections={rejections} />
            </div>
            <Replay key={JSON.stringify(window)} window={window} />
          </>
        )}
      </Loaded>
    </>
  );
}
