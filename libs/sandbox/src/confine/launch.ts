import { chmodSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { SandboxMode } from '@landq/config';
import { TransientFault } from '@landq/faults';
import { type Command, type CommandResult, runCommand } from '@landq/processes';
import { bubblewrap } from './bubblewrap';
import type { Rule } from './mounts';
import { privateNetwork, RESOLVER_FILE, resolverText } from './network';
import { sandboxSupport } from './support';

/** A new, empty folder on disk, or a new file, in place of the machine's. */
type Fresh = { path: string; kind: 'new folder' | 'new file'; text?: string };

/** What one program may see and reach. */
export interface Confinement {
  /** In a `container` that was made for one job, there is nothing to keep the program from. */
  mode: SandboxMode | 'container';
  /** It is called only if there is a sandbox, since it reads files that only Linux has. */
  rules(): (Rule | Fresh)[];
  /** The machine's loopback ports that it may reach. Without this, it shares the machine's network. */
  hostPorts?: number[];
  /** A folder that no sandbox shows, for the sandbox's own files. */
  scratch: string;
}

/** The sandbox of one program: its folder, and the words that start each of its two layers. */
interface Launch {
  dir: string;
  network: string[];
  files: string[];
}

/** As in /tmp, a server that root starts as another user may write there. */
function makeOpenFolder(path: string): void {
  mkdirSync(path);
  chmodSync(path, 0o1777);
}

/** Returns nothing if the program is to run with no sandbox. */
async function prepare({ mode, rules, hostPorts, scratch }: Confinement): Promise<Launch | undefined> {
  if (mode === 'off' || mode === 'container') return undefined;
  const { bwrap, pasta, overlays, problem } = await sandboxSupport();
  if (!bwrap && mode === 'strict') throw new TransientFault(`"sandbox: strict" is set, but ${problem}`);
  if (!bwrap) return undefined;

  // Each program gets new folders, since bubblewrap would follow a link that an earlier one had left in them.
  const dir = mkdtempSync(join(scratch, 'sandbox-'));
  let made = 0;
  function replace(path: string, text?: string): Rule {
    const source = join(dir, String(made++));
    if (text === undefined) makeOpenFolder(source);
    else writeFileSync(source, text);
    return { path, kind: 'replaced', source };
  }
  const isFresh = (rule: Rule | Fresh): rule is Fresh =>
    rule.kind === 'new folder' || rule.kind === 'new file';
  const network = pasta && hostPorts ? privateNetwork(pasta, hostPorts) : [];
  const mounts: Rule[] = [
    // The resolver's file is often a link into /run, which is hidden.
    network.length > 0 ? replace(RESOLVER_FILE, resolverText()) : { path: RESOLVER_FILE, kind: 'tool' },
    ...rules().map((rule) =>
      isFresh(rule) ? replace(rule.path, rule.kind === 'new file' ? (rule.text ?? '') : undefined) : rule,
    ),
  ];
  return { dir, network, files: bubblewrap(bwrap, mounts, overlays && mode === 'auto') };
}

/** The words that go before a program that shares the machine's network. There are none if it has no sandbox. */
export async function prefixFor(confinement: Omit<Confinement, 'hostPorts'>): Promise<string[]> {
  const launch = await prepare(confinement);
  return launch ? [...launch.files, '--'] : [];
}

/** Both bubblewrap and pasta exit with this if they cannot make the sandbox. */
const COULD_NOT_START = 1;
const EXIT_CODE = /"exit-code": (\d+) ?}/;
const STATUS_LENGTH = 4_096;

/** Runs a command in its sandbox. It throws if the sandbox cannot be made, since that says nothing about the command. */
export async function runConfined(
  confinement: Confinement,
  command: Omit<Command, 'prefix'>,
): Promise<CommandResult> {
  const launch = await prepare(confinement);
  if (!launch) return runCommand(command);

  const { dir, network, files } = launch;
  // pasta passes on only the three standard streams, so its warnings and bubblewrap's status share the third.
  const errorsTo = command.onErrorOutput ? '2>"$0/errors"' : '2>&1';
  const redirect = ['/bin/sh', '-c', `exec "$@" 4>&2 ${errorsTo}`, dir];
  let status = '';
  // pasta would wait for the overlays to be unmounted, and that flushes the whole disk.
  let markOver = (): void => undefined;
  const over = new Promise<void>((resolve) => (markOver = resolve));
  const result = await runCommand({
    ...command,
    over,
    prefix: [...network, ...redirect, ...files, '--json-status-fd', '4', '--'],
    onErrorOutput(chunk) {
      status = (status + chunk.toString()).slice(-STATUS_LENGTH);
      if (EXIT_CODE.test(status)) markOver();
    },
  });
  command.onErrorOutput?.(await readFile(join(dir, 'errors')).catch(() => Buffer.alloc(0)));
  if (result.outcome !== 'exited') return result;

  // pasta exits with 0 when it is told to stop, so only bubblewrap's own record shows how the command ended.
  const [, code] = EXIT_CODE.exec(status) ?? [];
  if (code !== undefined) return { outcome: 'exited', code: Number(code), signal: null };
  if (result.code !== COULD_NOT_START)
    return { outcome: 'exited', code: null, signal: result.signal ?? 'SIGTERM' };
  const cause = status.includes('"child-pid"') ? 'the log says why' : status.trim().split('\n').at(-1);
  throw new TransientFault(`the sandbox could not be made: ${cause}`);
}
