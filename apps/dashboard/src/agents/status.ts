import { needsOf } from '@landq/client';
import type { AgentView } from '@landq/contracts';
import type { Status } from '../components/status';

/** An agent between turns is not idle to a person if it waits for them, or for the result of a request. */
export const shownStatus = (agent: AgentView): Status =>
  agent.status === 'idle' && (agent.requests.length > 0 || needsOf(agent).length > 0)
    ? 'waiting'
    : agent.status;
