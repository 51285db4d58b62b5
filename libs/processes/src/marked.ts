import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';

const RETRY_MS = 20;
/** A process that waits for a dead disk cannot be killed, and must not hold its caller for ever. */
const GIVE_UP_MS = 10_000;

/** Only Linux shows other processes' environments. Elsewhere this finds none. */
export async function findMarked(mark: string): Promise<number[]> {
  const pids: number[] = [];
  for (const name of await readdir('/proc').catch(() => [])) {
    const environment = /^\d+$/.test(name)
      ? await readFile(`/proc/${name}/environ`, 'latin1').catch(() => '')
      : '';
    if (environment.split('\0').includes(mark)) pids.push(Number(name));
  }
  return pids;
}

/**
 * Kills every process whose environment has `mark`, as in `NAME=value`, and waits until none is left. Children inherit
 * the mark, so this also finds those that have left their process group.
 */
export async function killMarked(mark: string): Promise<void> {
  for (const giveUpAt = Date.now() + GIVE_UP_MS; Date.now() < giveUpAt; await delay(RETRY_MS)) {
    const pids = await findMarked(mark);
    if (pids.length === 0) return;
    for (const pid of pids) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It has just ended.
      }
    }
  }
}
