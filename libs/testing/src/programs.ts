import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

type Define = (name: string, body: () => Promise<void>) => void;

/** Returns `test` if `probe` succeeds or CI is set. Otherwise it returns one that skips, and says what is missing. */
export function testWith(program: string, probe: string): Define {
  const { test } = globalThis as unknown as { test: Define & { skip: Define } };
  if (process.env.CI || spawnSync('sh', ['-c', probe]).status === 0) return test;
  process.stderr.write(`Skipping the tests that need ${program}. Install it to run them.\n`);
  return test.skip;
}

/** Jest's set-up tries the sandbox once for all tests. Elsewhere it is taken to work. */
export const hasWholeSandbox = (): boolean => !process.env.TEST_SANDBOX_PROBLEM;

/** Returns `test` if builds get their own files and network here. */
export const testWithSandbox = (): Define => testWith('bubblewrap and pasta', String(hasWholeSandbox()));

/**
 * Whether a build's process is running. A sandbox has process IDs of its own, so the process names itself as
 * `$$@$TMPDIR`: its ID there, and the temporary folder that only its build has.
 */
export function isRunningWith(name: string): boolean {
  const [pid, tmp] = name.trim().split(/@(.*)/);
  return readdirSync('/proc').some((entry) => {
    try {
      const innermostPid = /^NSpid:.*\b(\d+)$/m.exec(readFileSync(`/proc/${entry}/status`, 'utf8'))?.[1];
      return (
        innermostPid === pid &&
        readFileSync(`/proc/${entry}/environ`, 'utf8').split('\0').includes(`TMPDIR=${tmp}`)
      );
    } catch {
      // The entry is no process, or the process has just ended.
      return false;
    }
  });
}
