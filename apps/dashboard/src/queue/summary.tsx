import type { QueueView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Stat } from '../components/layout';
import { Expected } from '../components/time';
import { useInFlight, useStats } from '../data/queries';
import { duration, formatNumber } from '../format';
import { LastGreen } from './target-health';

const MAX_PIPS = 24;

function SlotMeter({ used, budget }: { used: number; budget: number }): ReactNode {
  const pips = Math.min(budget, MAX_PIPS);
  return (
    <span className="pips" aria-hidden>
      {Array.from({ length: pips }, (_, n) => (
        <i key={n} className={n < (used / budget) * pips ? 'used' : undefined} />
      ))}
    </span>
  );
}

export function Summary({ queue }: { queue: QueueView }): ReactNode {
  const day = useStats({ period: '24h' }).data?.total;
  const requests = useInFlight().data ?? [];
  const times = requests.flatMap(({ expectedAt }) => expectedAt ?? []);
  // If any request has no expected time, neither has the line as a whole.
  const last = times.length === requests.length ? times.sort().at(-1) : undefined;
  return (
    <div className="stats">
      <Stat label="In flight" value={formatNumber(queue.inFlight)}>
        {last && (
          <>
            clear <Expected at={last} isGuess={requests.some(({ expectedIsGuess }) => expectedIsGuess)} />
          </>
        )}
      </Stat>
      <Stat
        label="CI slots in use"
        value={`${formatNumber(queue.slotsInUse)} of ${formatNumber(queue.buildBudget)}`}
      >
        <SlotMeter used={queue.slotsInUse} budget={queue.buildBudget} />
      </Stat>
      <Stat label="Median time to land" value={day?.p50Sec ? duration(day.p50Sec) : '–'}>
        {day && `${formatNumber(day.landed)} landed in 24 hours`}
      </Stat>
      <LastGreen />
    </div>
  );
}
