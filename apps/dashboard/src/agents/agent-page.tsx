import type { RpcClient } from '@landq/client';
import { type ReactNode, useEffect, useState } from 'react';
import { useQueueContext } from '../data/queue-context';
import { useStore } from '../data/store';
import { Action } from '../components/action';
import { useAutoScroll } from '../components/auto-scroll';
import { Card, Notice, PageHead } from '../components/layout';
import { Empty, Loaded } from '../components/states';
import { Badge } from '../components/status';
import { Composer } from './composer';
import { LiveAgent } from './live-agent';
import { Questions } from './questions';
import { QueuedMessages } from './queued-messages';
import { type Snapshot, textOf } from './snapshot';
import { Reply, Row } from './transcript';

interface ConversationProps {
  liveAgent: LiveAgent;
  snapshot: Snapshot;
  replies: Record<string, string>;
}

function Conversation({
  liveAgent,
  snapshot: { agent, rows, earlier, pendingQuestions },
  replies,
}: ConversationProps): ReactNode {
  const autoScroll = useAutoScroll<HTMLDivElement>();
  const streamingReplies = Object.entries(replies).filter(([id]) => !rows.some((row) => row.id === id));
  return (
    <Card title="Conversation" aside={<Badge status={agent.status} />}>
      <div className="transcript" role="log" aria-label="Transcript" tabIndex={0} {...autoScroll}>
        {earlier && (
          <button className="more" onClick={() => void liveAgent.readEarlier()}>
            Show earlier messages
          </button>
        )}
        {rows.length === 0 && <Empty icon="agent" title="Nothing has been said yet" />}
        <ol>
          {rows.map((row) => (
            <Row
              key={row.id}
              row={row}
              agentName={agent.name}
              hasPendingQuestions={row.id === pendingQuestions?.id}
            />
          ))}
          {streamingReplies.map(([id, text]) => (
            <Reply key={id} agentName={agent.name} text={text} />
          ))}
        </ol>
        {pendingQuestions && (
          <Questions key={pendingQuestions.id} liveAgent={liveAgent} row={pendingQuestions} />
        )}
      </div>
      <Composer liveAgent={liveAgent} isBusy={agent.status !== 'idle'} />
    </Card>
  );
}

export function AgentPage({ rpc, n }: { rpc: RpcClient; n: string }): ReactNode {
  const { queue } = useQueueContext();
  const [liveAgent] = useState(() => new LiveAgent(rpc, queue, `${queue}/agent/${n}`));
  useEffect(() => liveAgent.connect(rpc), [liveAgent, rpc]);
  const state = useStore(liveAgent.state);
  return (
    <Loaded query={state}>
      {(snapshot) => {
        const { id, name, provider, status, error, turnInFlight } = snapshot.agent;
        const isInTranscript = (text: string): boolean => snapshot.rows.some((row) => textOf(row) === text);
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
                  run={() => liveAgent.call('agent.stop', {})}
                />
              )}
              {status === 'failed' && (
                <Action
                  label="Retry"
                  icon="retry"
                  look="primary"
                  needs="submit"
                  run={() => liveAgent.call('agent.retry', {})}
                />
              )}
            </PageHead>
            {error && (
              <Notice tone="tone-bad" icon="alert">
                <span className="as-written">{error}</span>
              </Notice>
            )}
            <div className="columns">
              <Conversation liveAgent={liveAgent} snapshot={snapshot} replies={state.replies} />
              <div className="stack">
                <QueuedMessages
                  liveAgent={liveAgent}
                  queue={snapshot.queue}
                  isInTranscript={isInTranscript}
                />
              </div>
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
