import { AGENT_LIMITS, type PermissionRequestView, UserError } from '@landq/contracts';
import { type LockedAgent, setPermissions } from './locked-agent';

/** Puts a request of the open turn before people. */
export function askPermission(locked: LockedAgent, request: PermissionRequestView): void {
  const others = (locked.agent.permissions ?? []).filter(({ id }) => id !== request.id);
  if (others.length >= AGENT_LIMITS.openPermissions)
    throw new UserError(
      'invalid-params',
      `An agent has a limit of ${AGENT_LIMITS.openPermissions} open permission requests.`,
    );
  setPermissions(locked, [...others, request]);
}

export function answerPermission(locked: LockedAgent, id: string, allow: boolean): void {
  const { permissions } = locked.agent;
  const request = permissions?.find((other) => other.id === id && !other.answer);
  if (!permissions || !request)
    throw new UserError(
      'not-found',
      'That permission request has been answered already, or its turn has ended.',
    );
  setPermissions(
    locked,
    permissions.map((other) =>
      other === request ? { ...request, answer: { allow, by: locked.actor.id } } : other,
    ),
  );
}

/** Takes a request off the list, and returns its answer if it has one. */
export function closePermission(locked: LockedAgent, id: string): { allow: boolean; by: string } | undefined {
  const permissions = locked.agent.permissions ?? [];
  setPermissions(
    locked,
    permissions.filter((other) => other.id !== id),
  );
  return permissions.find((other) => other.id === id)?.answer;
}
