import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError, waitUntil } from '@landq/faults';
import { signalGroup } from '@landq/processes';
import { startTimeOf } from './process-start';

export interface Command {
  file: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
}

export interface Child {
  /** Resolves with how the process ended, such as `exit code 0` or `SIGKILL`. */
  ended: Promise<string>;
  isRunning(): boolean;
  signal(signal: NodeJS.Signals): void;
}

export const SUCCESS = 'exit code 0';

// This shell script ties a program's life to its parent's. It first waits for a line on stdin, which the parent
// sends once it has recorded the pid. It then starts the program, and a background job that keeps reading stdin.
// However the parent dies, stdin closes, and the background job sends SIGTERM to the whole process group.
const STOP_WITH_PARENT =
  'read -r _ || exit; exec 3<&0; (read -r _ <&3; kill -TERM 0) & exec "$@" 3<&- </dev/null';

const pidFileIn = (folder: string): string => join(folder, 'process');
export const logFileIn = (folder: string): string => join(folder, 'log');

/**
 * Starts a child process that stops when this process dies. Its pid and log are kept in `folder`, which can serve
 * only one child at a time. It has its own process group, so that Ctrl-C in the terminal does not reach it.
 */
export async function startChild({ file, args, env }: Command, folder: string): Promise<Child> {
  const log = openSync(logFileIn(folder), 'w', 0o600);
  const child = spawn('/bin/sh', ['-c', STOP_WITH_PARENT, 'landq-tether', file, ...args], {
    cwd: folder,
    env,
    detached: true,
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  const ended = new Promise<string>((resolve) =>
    child.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`)),
  );
  await once(child, 'spawn');

  // A process that has already died is reported through `ended`.
  child.stdin?.on('error', () => undefined);
  try {
    writeFileSync(pidFileIn(folder), `${child.pid} ${startTimeOf(child.pid as number)}`);
  } catch (error) {
    child.stdin?.end();
    throw error;
  }
  child.stdin?.write('\n');
  return {
    ended,
    isRunning: () => child.exitCode === null && child.signalCode === null,
    signal: (signal) => void child.kill(signal),
  };
}

/** Kills the child that an earlier parent left running in the folder, if any. The caller must hold the folder's lock. */
export async function killOrphan(folder: string): Promise<void> {
  const record = await readFile(pidFileIn(folder), 'utf8').catch(() => '');
  const pid = parseInt(record, 10);
  const isGone = (): boolean => {
    const startTime = startTimeOf(pid);
    return startTime === undefined || record !== `${pid} ${startTime}`;
  };
  if (pid > 1 && !isGone()) {
    signalGroup({ pid }, 'SIGKILL');
    if (!(await waitUntil(isGone, 30_000))) {
      throw new UserError('server-stuck', `Process ${pid}, left running on ${folder}, will not stop.`);
    }
  }
  await rm(pidFileIn(folder), { force: true });
}

export function logTail(folder: string): string {
  const lines = readFileSync(logFileIn(folder), 'utf8').split('\n').filter(Boolean);
  // Servers and installers often print long advice after an error, so earlier error lines are shown too.
  const cause = lines.slice(0, -12).filter((line) => /\berror\b/i.test(line));
  const shown = [...cause.slice(0, 3), ...lines.slice(-12)];
  return `From ${logFileIn(folder)}:\n${shown.map((line) => `  ${line}`).join('\n') || '  (empty)'}`;
}
