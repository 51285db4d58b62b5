import { agentMatches, neediestAgentsFirst, needsOf, type RpcClient } from '@landq/client';
import type { AgentView } from '@landq/contracts';
import { type ReactNode, useEffect } from 'react';
import { Link, useLocation } from 'wouter';
import { SearchBox, useFilter } from '../components/search-box';
import { Ago } from '../components/time';
import { coalesced } from '../data/coalesced';
import { refresh } from '../data/live';
import { useQueueContext } from '../data/queue-context';
import { useLiveQuery } from '../data/queries';
import { numberOf } from '../format';
import { Action } from '../components/action';
import { PageHead } from '../components/layout';
import { Empty, Loaded, Loading } from '../components/states';
import { Badge } from '../components/status';
import { AgentPage } from './agent-page';
import { useSocket } from './socket';
import { shownStatus } from './status';

function NewAgent({ rpc, providers }: { rpc: RpcClient; providers: string[] }): ReactNode {
  const { queue } = useQueueContext();
  const [, navigate] = useLocation();

  async function create(fields: FormData): Promise<void> {
    const name = String(fields.get('name')).trim() || undefined;
    const provider = String(fields.get('provider'));
    const { agent } = await rpc.call('agent.create', { workspaceId: queue, provider, name });
    navigate(`/agents/${numberOf(agent.id)}`);
  }
  const body = (
    <>
      <label>
        Name
        <input name="name" maxLength={100} autoComplete="off" />
      </label>
      <label>
        Provider
        <select name="provider">
          {providers.map((provider) => (
            <option key={provider}>{provider}</option>
          ))}
        </select>
      </label>
    </>
  );
  return (
    <Action
      label="New agent"
      look="primary"
      needs="submit"
      confirm={{ title: 'New agent', label: 'Create', body }}
      run={create}
    />
  );
}

function AgentRow({ agent }: { agent: AgentView }): ReactNode {
  const { id, name, provider, error, requests, lastActivityAt } = agent;
  return (
    <li>
      <Link className="row" href={`/agents/${numberOf(id)}`}>
        <span className="row-text">
          <span className="row-title">
            <bdi>{name}</bdi>
            {needsOf(agent)
              .slice(0, 1)
              .map((need) => (
                <span key={need} className="chip urgent">
                  {need}
                </span>
              ))}
          </span>
          <span className="row-gist">
            {error ??
              (requests.length > 0 ? `In flight: ${requests.join(', ')}` : `Runs ${provider} as ${id}`)}
          </span>
        </span>
        <span className="row-times">
          <Badge status={shownStatus(agent)} />
          <small>{lastActivityAt && <Ago at={lastActivityAt} />}</small>
        </span>
      </Link>
    </li>
  );
}

function AgentList({ rpc }: { rpc: RpcClient }): ReactNode {
  const { queue } = useQueueContext();
  const [search] = useFilter('search');
  const query = useLiveQuery(['agents'], async () => ({
    ...(await rpc.call('agent.list', { workspaceId: queue })),
    ...(await rpc.call('agent.listProviders', {})),
  }));
  useEffect(() => {
    const changed = coalesced(() => refresh(queue));
    const subscribed = rpc.subscribe({ eventTypes: ['agent:*'], workspaceId: queue }, () => void changed());
    subscribed.then(changed).catch(() => undefined);
    return () => void subscribed.then((unsubscribe) => unsubscribe()).catch(() => undefined);
  }, [rpc, queue]);

  return (
    <Loaded query={query}>
      {({ agents, providers }) => (
        <>
          <PageHead
            title="Agents"
            about="Coding agents that work in their own clones, and land through this queue"
          >
            <SearchBox label="Search agents" placeholder="Name, provider or status" />
            {providers.length > 0 && <NewAgent rpc={rpc} providers={providers} />}
          </PageHead>
          <div className="card">
            <ul className="rows">
              {neediestAgentsFirst(agents.filter((agent) => agentMatches(agent, search))).map((agent) => (
                <AgentRow key={agent.id} agent={agent} />
              ))}
            </ul>
            {agents.length === 0 && (
              <Empty icon="agent" title="No agents yet">
                {providers.length === 0 && (
                  <>
                    Name one under <code>agents.providers</code> in <code>landq.yaml</code>
                  </>
                )}
              </Empty>
            )}
          </div>
        </>
      )}
    </Loaded>
  );
}

export function AgentsPage({ n }: { n?: string }): ReactNode {
  const rpc = useSocket();
  if (!rpc) return <Loading />;
  return n ? <AgentPage key={n} rpc={rpc} n={n} /> : <AgentList rpc={rpc} />;
}
