import {
  type Backend,
  commandOf,
  ProviderFault,
  Session,
  ToolServer,
  workspaceFor,
} from '@landq/agent-protocols';
import { type Config, PRESET_KEYS, type ProviderConfig } from '@landq/config';
import { messageOf, waitUntil } from '@landq/faults';
import { type Finding, ok, problem, warning } from '@landq/forges';
import { git } from '@landq/git';
import { closeWorkArea, openWorkArea } from '@landq/sandbox';
import { type Settings, workspaceHostFor } from '@landq/worker';

const CHECK = 'agent';
const TOOLS_MS = 10_000;
const BAD_KEY = /\b40[13]\b|unauthori[sz]ed|authenticat|api[ _-]?key|\/login/i;

const refuse = (): Promise<never> => Promise.reject(new Error('This is only a check.'));
const NO_BACKEND: Backend = {
  queue: 'check',
  self: { id: 'check/agent/1', ask: refuse },
  send: refuse,
  messages: refuse,
  remove: refuse,
  land: refuse,
  request: refuse,
  submitTry: refuse,
  logTail: refuse,
};

function fixFor({ preset, env }: ProviderConfig, cause: string): string {
  if (!BAD_KEY.test(cause))
    return 'Run its command by hand to see why, and check its network and its settings.';
  const given = preset && env[PRESET_KEYS[preset]];
  return typeof given === 'object'
    ? `Put a valid key in ${given.fromEnv}.`
    : 'Check its key in "env", and its "authMethod".';
}

/** Only a model call shows whether the key is good. */
async function askModel(session: Session, { startTimeout }: ProviderConfig): Promise<void> {
  let reply = '';
  const stopReason = await session.prompt(['Reply with the one word "ready". Use no tool.'], {
    cancelled: AbortSignal.timeout(startTimeout),
    onText: (text) => (reply += text),
    onActivity: () => undefined,
    ask: async () => ({ allow: false, by: 'doctor' }),
  });
  // A program may retry a refused key for minutes, or give the refusal as its reply.
  if (stopReason === 'cancelled')
    throw new Error(
      'Its model gave no answer in time, as when its API key is refused or its host is out of reach.',
    );
  if (BAD_KEY.test(reply)) throw new Error(`Its model answered: ${reply}`);
}

/** Starts a provider as an agent's turn would, in an empty repository. With `probe`, it also makes one model call. */
export async function checkProvider(
  name: string,
  provider: ProviderConfig,
  config: Config,
  settings: Settings,
  probe: boolean,
): Promise<Finding> {
  const area = await openWorkArea(settings.workDir);
  const host = workspaceHostFor(area, settings, config);
  const tools = new ToolServer();
  let session: Session | undefined;
  try {
    const workspace = await workspaceFor(host, provider);
    await git(['init', '--quiet', workspace.dir]);
    const command = await commandOf(provider, workspace, host.configFolder);
    const access = await tools.grant(NO_BACKEND);
    session = new Session(command, { ...provider, permissions: 'refuse' }, access, undefined);
    await session.start();
    if (probe) await askModel(session, provider);
    if (await waitUntil(access.hasListedTools, TOOLS_MS))
      return ok(CHECK, `${name} starts${probe ? ', reaches its model' : ''} and sees landq's tools.`);
    const fix =
      'It must start the MCP servers that "session/new" names. Use a "preset", or the flag that makes it trust its folder.';
    return warning(CHECK, `${name} starts, but has not asked for landq's tools.`, fix);
  } catch (error) {
    if (error instanceof ProviderFault) return problem(CHECK, `${name}: ${error.problem}`, error.fix);
    return problem(CHECK, `${name}: ${messageOf(error)}`, fixFor(provider, messageOf(error)));
  } finally {
    await session?.close();
    await tools.close();
    await closeWorkArea(area);
  }
}
