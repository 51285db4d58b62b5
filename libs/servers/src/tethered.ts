import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '@landq/faults';
import { birthOf } from './birth';
import { cameTrue } from './wait';

export interface Command {
  file: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
}

export interface Tethered {
  /** Resolves with how the process ended: `exit code 0`, `SIGKILL`. */
  ended: Promise<string>;
  isRunning(): boolean;
  signal(signal: NodeJS.Signals): void;
}

export const SUCCESS = 'exit code 0';

// The program starts on the first line of input, by when its pid is on record. The input closes when
// its owner dies, however that happens, and the watcher then stops the group.
const TETHER = 'read -r _ || exit; exec 3<&0; (read -r _ <&3; kill -TERM 0) & exec "$@" 3<&- </dev/null';

const recordIn = (folder: string): string => join(folder, 'process');
export const logIn = (folder: string): string => join(folder, 'log');

/** Runs the folder's one process, in a group of its own so that the terminal's Ctrl-C does not reach it. */
export async function runTethered({ file, args, env }: Command, folder: string): Promise<Tethered> {
  const log = openSync(logIn(folder), 'w', 0o600);
  const child = spawn('/bin/sh', ['-c', TETHER, 'landq-tether', file, ...args], {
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
    writeFileSync(recordIn(folder), `${child.pid} ${birthOf(child.pid as number)}`);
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

/** Ends what a dead owner left running in the folder. The caller holds the folder's lock. */
export async function endLeftover(folder: string): Promise<void> {
  const record = await readFile(recordIn(folder), 'utf8').catch(() => '');
  const pid = parseInt(record, 10);
  const isGone = (): boolean => {
    const birth = birthOf(pid);
    return birth === undefined || record !== `${pid} ${birth}`;
  };
  if (pid > 1 && !isGone()) {
    try {
      process.kill(-pid, 'SIGKILL');
    } catch {
      // Either it has just ended, or the wait below reports it.
    }
    if (!(await cameTrue(isGone, 30_000))) {
      throw new UserError('server-stuck', `Process ${pid}, left running on ${folder}, will not stop.`);
    }
  }
  await rm(recordIn(folder), { force: true });
}

export function logTail(folder: string): string {
  const lines = readFileSync(logIn(folder), 'utf8').split('\n').filter(Boolean);
  // A server's or installer's parting advice can push the cause itself out of the tail.
  const cause = lines.slice(0, -12).filter((line) => /\berror\b/i.test(line));
  const shown = [...cause.slice(0, 3), ...lines.slice(-12)];
  return `From ${logIn(folder)}:\n${shown.map((line) => `  ${line}`).join('\n') || '  (empty)'}`;
}
