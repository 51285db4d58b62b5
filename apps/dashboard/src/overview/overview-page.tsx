import { listQueues, QueueClient } from '@landq/client';
import type { CallerView, QueueView, RequestView } from '@landq/contracts';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef } from 'react';
import { Router } from 'wouter';
import { Card } from '../components/layout';
import { RequestRow } from '../components/request-row';
import { ListRow } from '../components/row';
import { Loaded } from '../components/states';
import { StatusIcon } from '../components/status';
import { YourChanges } from '../components/your-changes';
import { connectionWith } from '../data/session';
import { formatNumber } from '../format';
import { requestsOf } from '../queue/mine';
import { AccountControls } from '../shell/account-controls';
import { Brand } from '../shell/brand';
import { OutageNotice } from '../shell/outage';

const REFRESH_MS = 5_000;
/** A request can stop needing its owner with no event, as when its branch is deleted. */
const OWN_REFRESH_MS = 60_000;
const SHOWN = 12;

interface Props {
  token: string;
  caller: CallerView;
}

function QueueRow({ queue }: { queue: QueueView }): ReactNode {
  const { name, repo, target, paused, freezes, inFlight, slotsInUse, buildBudget } = queue;
  const times = (
    <>
      <span>{formatNumber(inFlight)} in flight</span>
      <small>
        {slotsInUse} of {buildBudget} slots
      </small>
    </>
  );
  return (
    <ListRow
      href={`/queues/${name}`}
      icon={
        <StatusIcon status={inFlight > 0 ? 'speculating' : 'idle'} label={inFlight > 0 ? 'busy' : 'idle'} />
      }
      gist={`${target ?? 'The default branch'} of ${repo}`}
      times={times}
    >
      {name}
      {paused && <span className="chip urgent">paused</span>}
      {freezes.length > 0 && <span className="chip urgent">frozen</span>}
    </ListRow>
  );
}

function MineEverywhere({ token, caller, queues }: Props & { queues: QueueView[] }): ReactNode {
  const read = useRef(new Map<string, { lastEventId: number; at: number; requests: RequestView[] }>());
  /** A queue is read again only when its list may have changed. */
  async function readOwn({ name, lastEventId }: QueueView): Promise<RequestView[]> {
    const known = read.current.get(name) ?? { lastEventId: 0, at: 0, requests: [] };
    const mayHaveEnded =
      Date.now() - known.at > OWN_REFRESH_MS && known.requests.some(({ needsOwner }) => needsOwner);
    if (known.lastEventId === lastEventId && !mayHaveEnded) return known.requests;
    const requests = await requestsOf(new QueueClient(connectionWith(token), name), caller);
    read.current.set(name, { lastEventId, at: Date.now(), requests });
    return requests;
  }
  const { data: lists = [] } = useQuery({
    queryKey: ['mine everywhere', token, queues.map(({ name, lastEventId }) => [name, lastEventId])],
    queryFn: () => Promise.all(queues.map(readOwn)),
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
  });
  const rank = (request: RequestView): number => (request.needsOwner ? 0 : request.endedAt ? 2 : 1);
  const mine = lists.flat().sort((a, b) => rank(a) - rank(b) || b.createdAt.localeCompare(a.createdAt));
  return (
    <YourChanges
      requests={mine}
      shownAtFirst={SHOWN}
      rowOf={(request) => (
        <Router base={`/queues/${request.id.split('/')[0]}`}>
          <RequestRow request={request} needsYou={request.needsOwner} />
        </Router>
      )}
    />
  );
}

/** The first page where there are several queues. */
export function OverviewPage({ token, caller }: Props): ReactNode {
  const queues = useQuery({
    queryKey: ['queues', token],
    queryFn: () => listQueues(connectionWith(token)),
    refetchInterval: REFRESH_MS,
  });
  useEffect(() => void (document.title = 'Queues · landq'), []);
  return (
    <>
      <header className="top">
        <Brand />
        <nav aria-label="Pages">
          <a href="/" aria-current="page">
            Queues
          </a>
        </nav>
        <AccountControls name={caller.name} role={caller.role} />
      </header>
      <main id="main">
        <OutageNotice />
        <Loaded query={queues}>
          {(all) => (
            <div className="stack">
              <MineEverywhere token={token} caller={caller} queues={all} />
              <Card title="Queues">
                <ul className="rows">
                  {all.map((queue) => (
                    <QueueRow key={queue.name} queue={queue} />
                  ))}
                </ul>
                {all.length === 0 && <p className="none">You may see no queue.</p>}
              </Card>
            </div>
          )}
        </Loaded>
      </main>
    </>
  );
}
