import { WAIT_LABELS, jobLabel } from '@landq/client';
import type { StatsView, Tally, Waited } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Card } from '../components/layout';
import { requestPath, Scopes } from '../components/links';
import { ListRow } from '../components/row';
import { duration, exactDuration, pluralize } from '../format';
import { Chart, TIME_TICKS } from './chart';

const TONES: Record<keyof Waited, string> = {
  readySec: 'tone-quiet',
  slotSec: 'tone-busy',
  buildSec: 'tone-accent',
  aheadSec: 'tone-faint',
  heldSec: 'tone-bad',
  landingSec: 'tone-good',
};

export function WaitedCard({ title, waited }: { title: string; waited: Waited }): ReactNode {
  const total = Object.values(waited).reduce((sum, sec) => sum + sec, 0);
  return (
    <Card title={title} aside={exactDuration(total)}>
      <ul className="causes waits">
        {WAIT_LABELS.map(([key, label]) => (
          <li key={key} className={TONES[key]}>
            {label}
            <span className="track">
              <i style={{ width: `${(100 * waited[key]) / (total || 1)}%` }} />
            </span>
            <strong>{exactDuration(waited[key])}</strong>
          </li>
        ))}
      </ul>
    </Card>
  );
}

export const WaitChart = ({ steps }: { steps: Tally[] }): ReactNode => (
  <Chart
    title="What landed changes waited for"
    steps={steps}
    layout="stacked"
    ticks={TIME_TICKS}
    format={duration}
    series={WAIT_LABELS.map(([key, name]) => ({
      name,
      tone: TONES[key],
      value: ({ waited }) => waited?.[key] ?? null,
    }))}
  />
);

const describeDelay = ({ heldUp, heldUpSec }: { heldUp: number; heldUpSec: number }): string =>
  `${pluralize(heldUp, 'request')}, ${exactDuration(heldUpSec)} in all`;

export function Slowest({
  slowestChanges,
  slowestScopes,
}: Pick<StatsView, 'slowestChanges' | 'slowestScopes'>): ReactNode {
  const none = <p className="none">No request waited for another.</p>;
  return (
    <>
      <Card title="Changes that held others up most">
        <ul className="rows brief">
          {slowestChanges.map(({ request, name, ...delay }) => (
            <ListRow key={request} href={requestPath(request)} times={describeDelay(delay)}>
              <span className="number">{request}</span>
              <bdi>{name}</bdi>
            </ListRow>
          ))}
        </ul>
        {slowestChanges.length === 0 && none}
      </Card>
      <Card title="Scopes that held others up most">
        <ul className="rows brief">
          {slowestScopes.map(({ scope, ...delay }) => (
            <ListRow key={scope} text={<Scopes of={[scope]} />} times={describeDelay(delay)} />
          ))}
        </ul>
        {slowestScopes.length === 0 && none}
      </Card>
    </>
  );
}

export const SlowestJobs = ({ jobs }: { jobs: StatsView['slowestJobs'] }): ReactNode =>
  jobs.length > 0 && (
    <Card title="Jobs that set the wait">
      <ul className="rows brief">
        {jobs.map((job) => (
          <ListRow key={jobLabel(job)} times={describeDelay(job)}>
            <bdi>{jobLabel(job)}</bdi>
          </ListRow>
        ))}
      </ul>
    </Card>
  );
