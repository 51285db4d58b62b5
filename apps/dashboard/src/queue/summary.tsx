import type { QueueView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { useInFlight, useLiveQuery, useStats } from '../data/queries';
import { duration, figure } from '../format';
import { Stat } from '../parts/layout';
import { Sha } from '../parts/names';
import { Expected } from '../parts/time';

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

function LastGreen({ tip }: { tip: string | null }): ReactNode {
  const green = useLiveQuery(['green'], (api) => api.call<{ sha: string | null } | null>('/green'));
  const sha = green.data?.sha;
  return (
    <Stat label="Last green commit" value={sha ? <Sha of={sha} /> : '–'}>
      {sha ? (sha === tip ? 'the tip of the target' : 'behind the tip') : 'none has passed verify'}
    </Stat>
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
      <LastGreen tip={queue.tip} />
    </div>
  );
}
