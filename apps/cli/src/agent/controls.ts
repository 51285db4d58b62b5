import { type AgentView, UserError } from '@landq/contracts';
import { waitUntil } from '@landq/faults';
import type { ClientOptions } from '../connect';
import { describePermission, firstLine, print } from '../terminal';
import { connectAgent } from './connect';

const POLL_MS = 200;
/** With no `agent` worker running, nobody confirms a stop. */
const STOP_WAIT_MS = 30_000;

const callAndPrintStatus =
  (method: 'agent.stop' | 'agent.retry') =>
  async (given: string, options: ClientOptions): Promise<void> => {
    const { rpc, agentId } = await connectAgent(given, options);
    await rpc.call(method, { agentId });
    const read = async (): Promise<AgentView> => (await rpc.call('agent.get', { agentId })).agent;
    await waitUntil(async () => (await read()).status !== 'stopping', STOP_WAIT_MS, POLL_MS);
    const agent = await read();
    const held = agent.hasHeldMessage
      ? '. A message that it had not heard is back in its queue, until a person sends it'
      : '';
    print(options, agent, ({ status }) => `${agentId} is ${status}${held}`);
  };
export const stop = callAndPrintStatus('agent.stop');
export const retry = callAndPrintStatus('agent.retry');

export async function rename(given: string, name: string, options: ClientOptions): Promise<void> {
  const { rpc, agentId } = await connectAgent(given, options);
  print(
    options,
    (await rpc.call('agent.rename', { agentId, name })).agent,
    () => `${agentId} is now named ${firstLine(name)}.`,
  );
}

export async function remove(
  given: string,
  options: ClientOptions & { cancelRequests?: boolean },
): Promise<void> {
  const { rpc, agentId } = await connectAgent(given, options);
  print(
    options,
    await rpc.call('agent.delete', { agentId, cancelRequests: options.cancelRequests }),
    ({ note }) => `Deleted ${agentId}. ${note}`,
  );
}

/** An answer must name its request, since another may have taken the place of the one that the person read. */
export async function permit(
  given: string,
  id: string | undefined,
  options: ClientOptions & { refuse?: boolean },
): Promise<void> {
  const { rpc, agentId, agent } = await connectAgent(given, options);
  const pending = agent.pendingPermissions;
  if (id === undefined) {
    const shown = pending.map((request) => describePermission(agentId, request));
    return print(options, pending, () => shown.join('\n\n') || `${agentId} asks for no permission.`);
  }
  const [request, another] = pending.filter((known) => id !== '' && known.id.startsWith(id));
  if (another)
    throw new UserError('invalid', `The IDs of several requests start with ${JSON.stringify(id)}.`);
  if (!request)
    throw new UserError('not-found', `${agentId} has no open permission request ${JSON.stringify(id)}.`);
  const answered = await rpc.call('agent.answerPermission', {
    agentId,
    permissionId: request.id,
    allow: !options.refuse,
  });
  print(options, answered, () => `${options.refuse ? 'Refused' : 'Allowed'}: ${firstLine(request.title)}`);
}
