import { downloadsFor, type StoredSetup, type Workspace } from '@landq/sandbox';
import { keepingArtifacts } from './artifacts';
import { Masking } from './masking';
import { Shell } from './shell';
import type { Ending, ExecutorPort, Outcome, Task } from './task';
import { runTests } from './tests';

const PASSED: Ending = { status: 'passed' };
/** The output of a set-up that is only being checked is held back, and this much of its end is kept. */
const HELD_BYTES = 256 * 1024;

/** Prepares a checkout, and runs a task's command in it. No secret is left in its log, its artifacts or its outcome. */
export async function execute(task: Task, checkout: Workspace, port: ExecutorPort): Promise<Outcome> {
  const masking = new Masking(checkout.secrets, port.log);
  try {
    return masking.of(await runSteps(task, checkout, { ...port, log: masking.write }));
  } finally {
    masking.end();
  }
}

async function runSteps(task: Task, checkout: Workspace, port: ExecutorPort): Promise<Outcome> {
  const shell = new Shell(task, checkout, port);
  const downloaded = await download(task, port, shell);
  if (downloaded.status !== 'passed' || !task.setup) return runAfter(downloaded, task, port, shell);

  const { ended, stored } = await port.setups.apply(task.setup, checkout, shell.options);
  const outcome = await runAfter(await shell.endingOf(ended, 'set-up'), task, port, shell);
  const hasFailed = outcome.ending.status === 'failed' || outcome.ending.status === 'timed-out';
  // A run that will be repeated anyway blames nobody.
  if (!stored || !hasFailed || outcome.tests?.verdict?.next === 'repeat') return outcome;
  return (await runIfSetupDiffers(task, port, stored)) ?? outcome;
}

/** Downloads submodules and LFS files. */
async function download(task: Task, port: ExecutorPort, shell: Shell): Promise<Ending> {
  for (const { name, command } of downloadsFor(task)) {
    const ended = await shell.checkout.download({ ...shell.options, command, env: await port.downloadEnv() });
    const ending = await shell.endingOf(ended, name);
    if (ending.status !== 'passed') return ending;
  }
  return PASSED;
}

/** If the checkout was prepared, this finishes the set-up in it and runs the command. */
async function runAfter(prepared: Ending, task: Task, port: ExecutorPort, shell: Shell): Promise<Outcome> {
  const finish = task.setup?.finish;
  const ending = prepared.status === 'passed' && finish ? await shell.run(finish, 'set-up') : prepared;
  if (ending.status !== 'passed') return { ending };
  return keepingArtifacts(task.artifacts, port, shell, () => runTests(task, port, shell));
}

/**
 * Runs the set-up in a new checkout. If that gives what was stored, it returns nothing, and adds nothing to the log,
 * whose end explains the failure. Otherwise it runs the command again there.
 */
async function runIfSetupDiffers(
  task: Task,
  port: ExecutorPort,
  suspect: StoredSetup,
): Promise<Outcome | undefined> {
  if (!port.checkOut) return undefined;
  await port.sayWaitingFor('a fresh set-up, to learn whether the stored one made it fail');
  let held = Buffer.alloc(0);
  let log = (chunk: Buffer): void => void (held = Buffer.concat([held, chunk]).subarray(-HELD_BYTES));

  const checkout = await port.checkOut();
  try {
    const shell = new Shell(task, checkout, { signal: port.signal, log: (chunk) => log(chunk) });
    let prepared = await download(task, port, shell);
    if (prepared.status === 'passed' && task.setup) {
      const { ended, stored } = await port.setups.runInPlace(task.setup, checkout, shell.options, suspect);
      if (stored) return undefined;
      prepared = await shell.endingOf(ended, 'set-up');
    }
    if (prepared.status === 'stopped') return { ending: prepared };
    await port.sayWaitingFor(null);
    log = port.log;
    shell.note(
      'a fresh set-up differs from the stored one, so that failure does not count, and it runs again',
    );
    log(held);
    return await runAfter(prepared, task, port, shell);
  } finally {
    await checkout.remove();
  }
}
