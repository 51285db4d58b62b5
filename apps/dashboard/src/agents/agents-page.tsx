import { agentMatches, neediestAgentsFirst, needsOf, type RpcClient } from '@landq/client';
import type { AgentView } from '@landq/contracts';
import { type ReactNode, useEffect } from 'react';
import { useLocation } from 'wouter';
import { Action } from '../components/action';
import { PageHead } from '../components/layout';
import { ListRow } from '../components/row';
import { SearchBox, useFilter } from '../components/search-box';
import { Empty, Loaded, Loading } from '../components/states';
import { Badge } from '../components/status';
import { Ago } from '../components/time';
import { coalesced } from '../data/coalesced';
import { useCurrentQueue } from '../data/current-queue';
import { refresh } from '../data/live';
import { useLiveQuery } from '../data/queries';
import { numberOf } from '../format';
import { asPlainText } from '../request/log-text';
import { AgentPage } from './agent-page';
import { useSocket } from './socket';
import { shownStatus } from './status';

function NewAgent({ rpc, providers }: { rpc: RpcClient; providers: string[] }): ReactNode {
  const { queue } = useCurrentQueue();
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
  const [need] = needsOf(agent);
  const gist =
    (error && asPlainText(error)) ??
    (requests.length > 0 ? `In flight: ${requests.join(', ')}` : `Runs ${provider} as ${id}`);
  const times = (
    <>
      <Badge status={shownStatus(agent)} />
      <small>{lastActivityAt && <Ago at={lastActivityAt} />}</small>
    </>
  );
  return (
    <ListRow href={`/agents/${numberOf(id)}`} gist={gist} times={times}>
      <bdi>{name}</bdi>
      {need && <span className="chip urgent">{need}</span>}
    </ListRow>
  );
}

function AgentList({ rpc }: { rpc: RpcClient }): ReactNode {
  const { queue } = useCurrentQueue();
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
      {({ agents, providers }) => {
        const found = agents.filter((agent) => agentMatches(agent, search, shownStatus(agent)));
        return (
          <>
            <PageHead
              title="Agents"
              about="Coding agents that work in their own clones, and land through this queue"
            >
              <SearchBox label="Search agents" placeholder="Name, provider or status" />
              {providers.length > 0 && <NewAgent rpc={rpc} providers={providers} />}
            </PageHead>
            <div className="card">
              <ul className="rows agents">
                {neediestAgentsFirst(found).map((agent) => (
                  <AgentRow key={agent.id} agent={agent} />
                ))}
              </ul>
              {agents.length > 0 && found.length === 0 && <Empty icon="search" title="No agent matches" />}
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
        );
      }}
    </Loaded>
  );
}

export function AgentsPage({ n }: { n?: string }): ReactNode {
  const rpc = useSocket();
  if (!rpc) return <Loading />;
  return n ? <AgentPage key={n} rpc={rpc} n={n} /> : <AgentList rpc={rpc} />;
}
