import type { RpcClient } from '@landq/client';
import { type ReactNode, useEffect, useState } from 'react';
import { useAutoScroll } from '../components/auto-scroll';
import { Card, Notice, PageHead } from '../components/layout';
import { RequestLink } from '../components/links';
import { Empty, Loaded } from '../components/states';
import { Badge } from '../components/status';
import { useCurrentQueue } from '../data/current-queue';
import { useLiveQuery } from '../data/queries';
import { useStore } from '../data/store';
import { AgentActions } from './agent-actions';
import { Coloured } from './coloured';
import { Composer } from './composer';
import { LiveAgent, type OpenReply } from './live-agent';
import { Permissions } from './permission';
import { Questions } from './questions';
import { QueuedMessages } from './queued-messages';
import { type Snapshot, textOf } from './snapshot';
import { shownStatus } from './status';
import { Reply, Row } from './transcript';

interface ConversationProps {
  liveAgent: LiveAgent;
  snapshot: Snapshot;
  replies: Record<string, OpenReply>;
}

function Conversation({
  liveAgent,
  snapshot: { agent, rows, earlier, pendingQuestions },
  replies,
}: ConversationProps): ReactNode {
  const autoScroll = useAutoScroll<HTMLDivElement>(rows[0]?.id);
  const streamingReplies = Object.entries(replies).filter(([id]) => !rows.some((row) => row.id === id));
  return (
    <Card title="Conversation" aside={<Badge status={shownStatus(agent)} />}>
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
              hasPendingQuestions={pendingQuestions.includes(row)}
            />
          ))}
          {streamingReplies.map(([id, reply]) => (
            <Reply key={id} agentName={agent.name} reply={reply} />
          ))}
        </ol>
        <Questions liveAgent={liveAgent} rows={rows} pending={pendingQuestions} />
        {agent.pendingPermissions.length > 0 && (
          <Permissions liveAgent={liveAgent} requests={agent.pendingPermissions} />
        )}
      </div>
      <Composer liveAgent={liveAgent} isBusy={agent.status !== 'idle'} />
    </Card>
  );
}

function RequestInFlight({ id }: { id: string }): ReactNode {
  const request = useLiveQuery(['agent request', id], (api) => api.request(id)).data;
  if (request?.endedAt) return null;
  return (
    <Notice tone="tone-accent" icon="clock">
      Its request <RequestLink id={id} /> is in flight. {request?.waitingOn}
    </Notice>
  );
}

export function AgentPage({ rpc, n }: { rpc: RpcClient; n: string }): ReactNode {
  const { queue } = useCurrentQueue();
  const [liveAgent] = useState(() => new LiveAgent(rpc, queue, `${queue}/agent/${n}`));
  useEffect(() => liveAgent.connect(rpc), [liveAgent, rpc]);
  const state = useStore(liveAgent.state);
  return (
    <Loaded query={state}>
      {(snapshot) => {
        const { id, name, provider, error, outOfRounds, requests, pendingPermissions } = snapshot.agent;
        const isInTranscript = (text: string): boolean => snapshot.rows.some((row) => textOf(row) === text);
        return (
          <>
            <PageHead
              title={pendingPermissions.length > 0 ? `Asks for permission: ${name}` : name}
              heading={name}
              about={
                <>
                  Runs {provider} as <code>{id}</code>
                </>
              }
            >
              <AgentActions rpc={rpc} liveAgent={liveAgent} agent={snapshot.agent} />
            </PageHead>
            {error && (
              <Notice tone="tone-bad" icon="alert">
                <span className="as-written">
                  <Coloured>{error}</Coloured>
                </span>
              </Notice>
            )}
            {outOfRounds && (
              <Notice tone="tone-busy" icon="alert">
                It has used up its rounds, and may not land again until a person writes to it.
              </Notice>
            )}
            {requests.map((request) => (
              <RequestInFlight key={request} id={request} />
            ))}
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
