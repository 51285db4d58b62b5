import { execFile } from 'node:child_process';
import { realpath, stat } from 'node:fs/promises';
import { promisify } from 'node:util';
import { TransientFault } from '@landq/faults';

export type SandboxMode = 'auto' | 'strict' | 'off';

/** With any of these, root could undo the sandbox's mounts or read around them. */
const DROPPED_CAPABILITIES = ['SYS_ADMIN', 'SYS_PTRACE', 'DAC_READ_SEARCH', 'SYS_MODULE', 'SYS_RAWIO'];

/** In its own PID namespace a command sees no other process, and all that it started die with the namespace. */
const ISOLATE = [
  ...['--unshare-pid', '--proc', '/proc'],
  ...(process.getuid?.() === 0 ? DROPPED_CAPABILITIES.flatMap((name) => ['--cap-drop', `CAP_${name}`]) : []),
];
const WRITABLE_MACHINE = ['--dev-bind', '/', '/'];
const READ_ONLY_MACHINE = ['--ro-bind', '/', '/', '--dev', '/dev'];

let probed: Promise<string | undefined> | undefined;

/** Says why bubblewrap cannot be used here, or returns nothing if it can. */
export function whyNoSandbox(): Promise<string | undefined> {
  return (probed ??= promisify(execFile)('bwrap', [...WRITABLE_MACHINE, ...ISOLATE, 'true']).then(
    () => undefined,
    ({ code, stderr }: { code?: string | number; stderr?: string }) =>
      code === 'ENOENT' ? 'bubblewrap is not installed' : `bubblewrap cannot run here (${stderr?.trim()})`,
  ));
}

async function hide(path: string): Promise<string[]> {
  const real = await realpath(path).catch(() => undefined);
  if (real === undefined) return [];
  return (await stat(real)).isDirectory() ? ['--tmpfs', real] : ['--ro-bind', '/dev/null', real];
}

/**
 * Returns the words that go before a command to run it in the sandbox, or none if there is no sandbox. The command
 * cannot see the `hidden` files and folders, apart from its `own` folders and those that are `readable`.
 */
export async function sandboxPrefix(
  mode: SandboxMode,
  hidden: string[],
  own: string[],
  readable: string[] = [],
): Promise<string[]> {
  if (mode === 'off') return [];
  const problem = await whyNoSandbox();
  if (problem && mode === 'strict') throw new TransientFault(`"sandbox: strict" is set, but ${problem}`);
  if (problem) return [];
  return [
    'bwrap',
    ...(mode === 'strict' ? READ_ONLY_MACHINE : WRITABLE_MACHINE),
    ...ISOLATE,
    ...(await Promise.all(hidden.map(hide))).flat(),
    ...own.flatMap((folder) => ['--bind', folder, folder]),
    ...readable.flatMap((folder) => ['--ro-bind', folder, folder]),
    '--',
  ];
}
