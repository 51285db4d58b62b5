import { accessSync, constants } from 'node:fs';
import { messageOf, showsShortage, TransientFault } from '@landq/faults';
import { runCommand, succeeded } from '@landq/processes';
import { provideTool, type Tool } from '@landq/servers';
import { bubblewrap } from './bubblewrap';
import { privateNetwork } from './network';

/** How much of the sandbox works on this machine. */
export interface SandboxSupport {
  /** The program that gives a command its own files and processes. */
  bwrap?: string;
  /** The program that gives it its own network. */
  pasta?: string;
  overlays: boolean;
  /** Why one of the two programs cannot be used. */
  problem?: string;
}

type Say = (line: string) => void;

const PROBE_MS = 60_000;
const TUNNEL_DEVICE = '/dev/net/tun';
/** pasta prints these even when it works. */
const NOISE = /syslog|AVX2|uid_map|user mappings|ping_group_range|routable interface/;

/** Says why a command cannot be run after these words, or returns nothing if it can. */
export async function failureAfter(prefix: string[], command = 'true'): Promise<string | undefined> {
  let output = '';
  const result = await runCommand({
    command: `${command} && echo works`,
    prefix,
    cwd: '/',
    env: { PATH: process.env.PATH },
    timeoutMs: PROBE_MS,
    onOutput: (chunk) => (output += chunk.toString()),
  });
  if (succeeded(result) && /^works$/m.test(output)) return undefined;
  // A passing shortage must not turn the sandbox off for as long as this process runs.
  if (showsShortage(output)) throw new TransientFault(`the sandbox could not be tried: ${output.trim()}`);
  const lines = output.split('\n').filter((line) => line && !NOISE.test(line));
  return lines.at(-1)?.slice(0, 200) ?? 'it gave no reason';
}

async function provide(tool: Tool, say: Say): Promise<string | undefined> {
  return provideTool(tool, process.env, say).catch((error: unknown) => void say(messageOf(error)));
}

function mayOpenTunnels(): boolean {
  try {
    accessSync(TUNNEL_DEVICE, constants.R_OK | constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

async function probe(say: Say): Promise<SandboxSupport> {
  const none = (problem: string): SandboxSupport => ({ overlays: false, problem });
  if (process.platform !== 'linux') return none('bubblewrap exists only on Linux');
  const bwrap = await provide('bubblewrap', say);
  if (!bwrap) return none('bubblewrap is not installed');

  const plain = bubblewrap(bwrap, [], false);
  const [failure, overlayFailure] = await Promise.all([
    failureAfter(plain),
    failureAfter([...plain, '--overlay-src', '/usr', '--tmp-overlay', '/usr']),
  ]);
  if (failure) return none(`bubblewrap cannot run here (${failure})`);

  const filesOnly = { bwrap, overlays: !overlayFailure };
  if (!mayOpenTunnels()) return { ...filesOnly, problem: `this user may not open ${TUNNEL_DEVICE}` };
  const pasta = await provide('pasta', say);
  if (!pasta) return { ...filesOnly, problem: 'pasta is not installed' };
  const networkFailure = await failureAfter([...privateNetwork(pasta, []), ...plain]);
  return networkFailure
    ? { ...filesOnly, problem: `pasta cannot run here (${networkFailure})` }
    : { ...filesOnly, pasta };
}

let probed: Promise<SandboxSupport> | undefined;

/** The first call installs the programs that are missing, and tries them. `say` hears of each install. */
export function sandboxSupport(say: Say = () => undefined): Promise<SandboxSupport> {
  return (probed ??= probe(say).catch((error: unknown) => {
    // A process that could not be started says nothing about the machine.
    probed = undefined;
    throw error;
  }));
}

/** Says why `sandbox: strict` cannot be used here, or returns nothing if it can. */
export async function whyNoSandbox(): Promise<string | undefined> {
  const { bwrap, problem } = await sandboxSupport();
  return bwrap ? undefined : problem;
}
