import type { PermissionRequestView } from '@landq/contracts';
import { describePermission } from '../terminal';

/** Returns a function that is given each list of an agent's open requests, and prints each request once. */
export function permissionPrinter(
  agentId: string,
  print: (text: string) => void,
): (pending: PermissionRequestView[]) => void {
  let printed: string[] = [];
  return (pending) => {
    for (const request of pending)
      if (!printed.includes(request.id)) print(describePermission(agentId, request));
    printed = pending.map(({ id }) => id);
  };
}
