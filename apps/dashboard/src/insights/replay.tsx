import { describeAccuracy, percentChange } from '@landq/client';
import type { ReplayView, StatsWindow } from '@landq/contracts';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Card } from '../components/layout';
import { useCurrentQueue } from '../data/current-queue';
import { exactDuration } from '../format';

const COLUMNS = [
  ['p50Sec', 'Median wait'],
  ['p95Sec', '95% within'],
  ['ciSec', 'CI time'],
] as const;

function Scenarios({ replay }: { replay: ReplayView }): ReactNode {
  const [present] = replay.scenarios;
  const rows = [{ ...replay.real, name: 'What happened' }, ...replay.scenarios];
  return (
    <>
      {present && (
        <table className="figures">
          <thead>
            <tr>
              <td />
              {COLUMNS.map(([key, label]) => (
                <th key={key} scope="col">
                  {label}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <tr key={row.name}>
                <th scope="row">{row.name}</th>
                {COLUMNS.map(([key]) => (
                  <td key={key}>
                    {exactDuration(row[key])}{' '}
                    {index > 1 && <span className="by">{percentChange(row[key], present[key])}</span>}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <p className="none">{describeAccuracy(replay)}</p>
    </>
  );
}

/** A replay keeps the gateway busy for a while, so it runs only when somebody asks. */
export function Replay({ window }: { window: StatsWindow }): ReactNode {
  const { api } = useCurrentQueue();
  const { mutate, data, error, isPending } = useMutation({ mutationFn: () => api.replay(window) });
  const button = (
    <button className="button" aria-disabled={isPending} onClick={() => !isPending && mutate()}>
      {isPending ? 'Replaying…' : 'Replay this window'}
    </button>
  );
  return (
    <Card title="What would have helped?" aside={button}>
      {data ? (
        <Scenarios replay={data} />
      ) : (
        <p className="none" role={error ? 'alert' : undefined}>
          {error?.message ??
            "Play this window's real requests through the planner again, with more slots, shared builds and no flakes."}
        </p>
      )}
    </Card>
  );
}
