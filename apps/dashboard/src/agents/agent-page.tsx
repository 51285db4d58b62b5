import type { RpcClient } from '@landq/client';
import { type ReactNode, useEffect, useState } from 'react';
import { usePlace } from '../data/place';
import { useStore } from '../data/store';
import { Action } from '../parts/action';
import { useFollowEnd } from '../parts/follow-end';
import { Card, Notice, PageHead } from '../parts/layout';
import { Empty, Loaded } from '../parts/states';
import { Badge } from '../parts/status';
import { Composer } from './composer';
import { Feed } from './feed';
import { Questions } from './questions';
import { Queued } from './queued';
import { type Snapshot, textOf } from './snapshot';
import { Reply, Row } from './transcript';

interface ConversationProps {
  feed: Feed;
  snapshot: Snapshot;
  replies: Record<string, string>;
}

function Conversation({
  feed,
  snapshot: { agent, rows, earlier, asking },
  replies,
}: ConversationProps): ReactNode {
  const following = useFollowEnd<HTMLDivElement>();
  const unstored = Object.entries(replies).filter(([id]) => !rows.some((row) => row.id === id));
  return (
    <Card title="Conversation" aside={<Badge status={agent.status} />}>
      <div className="transcript" role="log" aria-label="Transcript" tabIndex={0} {...following}>
        {earlier && (
          <button className="more" onClick={() => void feed.readEarlier()}>
            Show earlier messages
          </button>
        )}
        {rows.length === 0 && <Empty icon="agent" title="Nothing has been said yet" />}
        <ol>
          {rows.map((row) => (
            <Row key={row.id} row={row} agentName={agent.name} isAsking={row.id === asking?.id} />
          ))}
          {unstored.map(([id, text]) => (
            <Reply key={id} agentName={agent.name} text={text} />
          ))}
        </ol>
        {asking && <Questions key={asking.id} feed={feed} row={asking} />}
      </div>
      <Composer feed={feed} isBusy={agent.status !== 'idle'} />
    </Card>
  );
}

export function AgentPage({ rpc, n }: { rpc: RpcClient; n: string }): ReactNode {
  const { queue } = usePlace();
  const [feed] = useState(() => new Feed(rpc, queue, `${queue}/agent/${n}`));
  useEffect(() => feed.connect(rpc), [feed, rpc]);
  const state = useStore(feed.state);
  return (
    <Loaded query={state}>
      {(snapshot) => {
        const { id, name, provider, status, error, turnInFlight } = snapshot.agent;
        const said = (text: string): boolean => snapshot.rows.some((row) => textOf(row) === text);
        return (
          <>
            <PageHead
              title={name}
              about={
                <>
                  Runs {provider} as <code>{id}</code>
                </>
              }
            >
              {turnInFlight && (
                <Action
                  label="Stop"
                  icon="barred"
                  look="danger"
                  needs="submit"
                  run={() => feed.call('agent.stop', {})}
                />
              )}
              {status === 'failed' && (
                <Action
                  label="Retry"
                  icon="retry"
                  look="primary"
                  needs="submit"
                  run={() => feed.call('agent.retry', {})}
                />
              )}
            </PageHead>
            {error && (
              <Notice tone="tone-bad" icon="alert">
                <span className="as-written">{error}</span>
              </Notice>
            )}
            <div className="columns">
              <Conversation feed={feed} snapshot={snapshot} replies={state.replies} />
              <div className="stack">
                <Queued feed={feed} queue={snapshot.queue} said={said} />
              </div>
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
