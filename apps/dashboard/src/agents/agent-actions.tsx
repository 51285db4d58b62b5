import type { RpcClient } from '@landq/client';
import type { AgentView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { Action } from '../components/action';
import type { LiveAgent } from './live-agent';

export function AgentActions({
  rpc,
  liveAgent,
  agent,
}: {
  rpc: RpcClient;
  liveAgent: LiveAgent;
  agent: AgentView;
}): ReactNode {
  const { id, name, status, turnInFlight, requests } = agent;
  const [, navigate] = useLocation();
  async function remove(fields: FormData): Promise<string> {
    const { note } = await rpc.call('agent.delete', { agentId: id, cancelRequests: fields.has('cancel') });
    navigate('/agents');
    return `Deleted ${name}. ${note}`;
  }
  const nameField = (
    <label>
      New name
      <input key={name} name="name" required maxLength={100} autoComplete="off" defaultValue={name} />
    </label>
  );
  const warning = (
    <>
      <p>
        Its processes end, and its conversation and its clone are removed, with any work that it has not
        submitted.
      </p>
      {requests.length > 0 && (
        <label className="option">
          <input type="checkbox" name="cancel" /> Also cancel {requests.join(', ')}, which may otherwise still
          land
        </label>
      )}
    </>
  );
  return (
    <>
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
          run={() => liveAgent.call('agent.retry', { failureOnly: true })}
        />
      )}
      <Action
        label="Rename"
        needs="submit"
        confirm={{ title: `Rename ${name}`, label: 'Rename it', body: nameField }}
        run={(fields) => liveAgent.call('agent.rename', { name: String(fields.get('name')).trim() })}
      />
      <Action
        label="Delete"
        look="danger"
        needs="submit"
        confirm={{ title: `Delete ${name}?`, label: 'Delete it', body: warning }}
        run={remove}
      />
    </>
  );
}
