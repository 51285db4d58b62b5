import { type ChildProcess, spawn } from 'node:child_process';
import type { Socket } from 'node:net';
import { join } from 'node:path';

/** An idle process holds about 200 MB. */
const MAX_IDLE = 2;

/** tools/jest/environment.js provides the list. Outside Jest, no process is reused. */
const idle = (globalThis as { idleLandqProcesses?: ChildProcess[] }).idleLandqProcesses;

export const canReuse = idle !== undefined;

export const isAlive = (child: ChildProcess): boolean => child.exitCode === null && child.signalCode === null;

const outputsOf = (child: ChildProcess): Socket[] => [child.stdout, child.stderr] as Socket[];

/** An idle process must not keep Jest from exiting. */
function setRef(child: ChildProcess, method: 'ref' | 'unref'): void {
  for (const handle of [child, child.channel, ...outputsOf(child)]) handle?.[method]();
}

/** Runs a bundle in an idle process, or else in a new one that `release` can make idle. */
export function runReusably(
  flags: string[],
  file: string,
  args: string[],
  env: NodeJS.ProcessEnv,
): ChildProcess {
  let child = idle?.pop();
  while (child && !isAlive(child)) child = idle?.pop();
  child ??= spawn(process.execPath, [...flags, join(__dirname, 'reusable-main.js')], {
    env,
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  setRef(child, 'ref');
  child.send({ file, args, env });
  return child;
}

/** Stops the bundle with SIGTERM, and keeps its process if that is left clean. Returns whether it was kept. */
export async function release(child: ChildProcess): Promise<boolean> {
  const outputEnded = outputsOf(child).map(
    (stream) =>
      new Promise<void>((resolve) => stream.on('data', (text: string) => text.endsWith('\0') && resolve())),
  );
  const exited = new Promise((resolve) => child.once('exit', resolve));
  // Sending fails only if the process is already on its way out.
  child.send('release', () => undefined);
  await Promise.race([Promise.all(outputEnded), exited]);
  if (!isAlive(child)) return false;

  for (const stream of outputsOf(child)) stream.removeAllListeners('data');
  for (const event of ['exit', 'close', 'error']) child.removeAllListeners(event);
  setRef(child, 'unref');
  if (idle && idle.length < MAX_IDLE) idle.push(child);
  else child.disconnect();
  return true;
}
