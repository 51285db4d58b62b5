import { spawnSync } from 'node:child_process';
import { tmpdir } from 'node:os';
import { waitFor } from '@landq/testing';
import { runCommand } from './index';

function start(command, more = {}) {
  const run = { output: '', result: undefined };
  const onOutput = (chunk) => (run.output += chunk);
  const env = { PATH: process.env.PATH, GIVEN: 'yes' };
  run.result = runCommand({ command, cwd: tmpdir(), env, timeoutMs: 60_000, onOutput, ...more });
  return run;
}

const hasEnded = (pid) =>
  /^(Z.*)?$/.test(spawnSync('ps', ['-o', 'stat=', '-p', pid.trim()]).stdout.toString().trim());

test('it gives the exit code, both streams in order, and only the environment that it was given', async () => {
  const run = start('echo "$GIVEN"; echo "${JEST_WORKER_ID:-unset}" >&2; echo last; exit 7');
  expect(await run.result).toEqual({ outcome: 'exited', code: 7, signal: null });
  expect(run.output).toBe('yes\nunset\nlast\n');
});

test('a command that runs too long is stopped', async () => {
  expect(await start('sleep 600', { timeoutMs: 50 }).result).toEqual({ outcome: 'timed-out' });
});

test('cancelling ends the whole group, even a part that ignores SIGTERM', async () => {
  const cancel = new AbortController();
  const run = start(`sh -c 'trap "" TERM; echo $$; exec sleep 600' & wait`, { signal: cancel.signal });
  const pid = await waitFor('the child', () => run.output);
  cancel.abort();

  expect(await run.result).toEqual({ outcome: 'aborted' });
  expect(await waitFor('it to end', () => hasEnded(pid))).toBe(true);
});

test('what a command leaves running is ended with it', async () => {
  const run = start('sleep 600 & echo $!');
  expect(await run.result).toMatchObject({ code: 0 });
  expect(await waitFor('it to end', () => hasEnded(run.output))).toBe(true);
});

test('a command that reads its input, or waits for its children, does not hang', async () => {
  expect(await start('cat; true & wait').result).toMatchObject({ code: 0 });
});
