import type { AgentView } from '@landq/contracts';

/** What an agent needs of a person before it can go on. */
export function needsOf({
  status,
  openQuestions,
  pendingPermissions,
  hasHeldMessage,
  outOfRounds,
}: AgentView): string[] {
  return [
    pendingPermissions.length > 0 && 'asks for permission',
    openQuestions.length > 0 && 'waits for an answer',
    status === 'failed' && 'needs a retry',
    hasHeldMessage && 'has a stopped message',
    outOfRounds && 'has used up its rounds',
  ].filter((need) => need !== false);
}

/** Those that need a person come first, and then the most recently active. */
export const neediestAgentsFirst = (agents: AgentView[]): AgentView[] =>
  agents.toSorted(
    (a, b) =>
      Number(needsOf(b).length > 0) - Number(needsOf(a).length > 0) ||
      (b.lastActivityAt ?? '').localeCompare(a.lastActivityAt ?? ''),
  );

/** Whether each word of `search` is in what a list shows of an agent. A list may have its own word for the status. */
export function agentMatches(agent: AgentView, search: string, status: string = agent.status): boolean {
  const { id, name, provider, error, requests } = agent;
  const shown = [
    id,
    name,
    provider,
    status,
    error,
    ...needsOf(agent),
    ...requests,
    requests[0] && 'in flight',
  ]
    .join(' ')
    .toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => shown.includes(word));
}
