import { type ReactNode, useDeferredValue, useState } from 'react';
import { Link } from 'wouter';
import { useQueueContext } from '../data/queue-context';
import { FINAL_STATUSES, useInFlight, useLiveQuery, useQueue } from '../data/queries';
import { Action } from '../components/action';
import { Icon } from '../components/icon';
import { Card, PageHead } from '../components/layout';
import { Sha } from '../components/links';
import { RequestRow } from '../components/request-row';
import { Loaded } from '../components/states';
import { RedTargetNotice } from './target-health';
import { Line } from './line';
import { Slots } from './slots';
import { Summary } from './summary';

function PauseSwitch({ paused }: { paused: boolean }): ReactNode {
  const { api, queue } = useQueueContext();
  if (paused) {
    const resume = (): Promise<string> => api.resume().then(() => `Resumed ${queue}.`);
    return <Action label="Resume" icon="play" look="primary" needs="admin" run={resume} />;
  }
  const body = (
    <>
      <p>Builds go on, and nothing lands until the queue is resumed.</p>
      <label>
        Reason, for those who wait
        <input name="reason" maxLength={1_000} autoComplete="off" />
      </label>
    </>
  );
  return (
    <Action
      label="Pause"
      icon="pause"
      needs="admin"
      confirm={{ title: `Pause ${queue}?`, label: 'Pause the queue', body }}
      run={(fields) =>
        api.pause(String(fields.get('reason')).trim() || undefined).then(() => `Paused ${queue}.`)
      }
    />
  );
}

function RecentlyEnded(): ReactNode {
  const ended = useLiveQuery(['recently ended'], async (api) => {
    const { items } = await api.requests({ status: FINAL_STATUSES, limit: 20 });
    return items.sort((a, b) => String(b.endedAt).localeCompare(String(a.endedAt))).slice(0, 6);
  });
  return (
    <Card title="Lately" aside={<Link href="/history">All history</Link>}>
      <ul className="rows brief">
        {ended.data?.map((request) => (
          <RequestRow key={request.id} request={request} brief />
        ))}
      </ul>
      {ended.data?.length === 0 && <p className="none">No request has ended yet.</p>}
    </Card>
  );
}

export function QueuePage(): ReactNode {
  const inFlight = useInFlight();
  const [typed, setTyped] = useState('');
  const filter = useDeferredValue(typed);
  return (
    <Loaded query={useQueue()}>
      {(queue) => (
        <>
          <PageHead
            title="Queue"
            about={
              <>
                Lands on {queue.target ? <code>{queue.target}</code> : 'the default branch'}
                {queue.tip && (
                  <>
                    , now at <Sha of={queue.tip} />
                  </>
                )}
              </>
            }
          >
            <label className="search">
              <Icon name="search" />
              <input
                type="search"
                aria-label="Filter requests"
                placeholder="Branch, scope or person"
                value={typed}
                onChange={({ target }) => setTyped(target.value)}
              />
              <kbd aria-hidden>/</kbd>
            </label>
            <PauseSwitch paused={queue.paused} />
          </PageHead>
          <RedTargetNotice />
          <Summary queue={queue} />
          <div className="columns">
            <div className="stack">
              <Loaded query={inFlight}>{(requests) => <Line requests={requests} filter={filter} />}</Loaded>
            </div>
            <div className="stack">
              <Slots />
              <RecentlyEnded />
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}
