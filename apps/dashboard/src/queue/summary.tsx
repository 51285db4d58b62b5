import type { QueueView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { useInFlight, useStats } from '../data/queries';
import { duration, figure } from '../format';
import { Stat } from '../parts/layout';
import { Expected } from '../parts/time';
import { LastGreen } from './green';

const MOST_PIPS = 24;

function Pips({ used, budget }: { used: number; budget: number }): ReactNode {
  const pips = Math.min(budget, MOST_PIPS);
  return (
    <span className="pips" aria-hidden>
      {Array.from({ length: pips }, (_, n) => (
        <i key={n} className={n < (used / budget) * pips ? 'used' : undefined} />
      ))}
    </span>
  );
}

export function Summary({ queue }: { queue: QueueView }): ReactNode {
  const day = useStats('24h').data?.total;
  const times = useInFlight().data?.flatMap(({ expectedAt }) => expectedAt ?? []);
  const last = times?.sort().at(-1);
  return (
    <div className="stats">
      <Stat label="In flight" value={figure(queue.inFlight)}>
        {last && (
          <>
            clear <Expected at={last} />
          </>
        )}
      </Stat>
      <Stat label="CI slots in use" value={`${figure(queue.slotsInUse)} of ${figure(queue.buildBudget)}`}>
        <Pips used={queue.slotsInUse} budget={queue.buildBudget} />
      </Stat>
      <Stat label="Median time to land" value={day?.p50Sec ? duration(day.p50Sec) : '–'}>
        {day && `${figure(day.landed)} landed in 24 hours`}
      </Stat>
      <LastGreen />
    </div>
  );
}
