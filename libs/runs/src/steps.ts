import { isFailure } from '@landq/contracts';
import { downloadEnv, downloadsFor, type StoredSetup, type Workspace } from '@landq/workspaces';
import type { RunJob, RunOwner, RunResult } from './run';
import { type Output, Shell } from './shell';
import { runCommand } from './tests/run-command';

/** What the steps of one run work with. */
export interface Steps extends Output {
  command: string;
  owner: RunOwner;
  job: RunJob;
  /** Makes another checkout of the run's commit. */
  checkOut(): Promise<Workspace>;
  /** Tells waiting requests what the run is doing in place of its command. Null withdraws that. */
  sayWaitingFor(what: string | null): Promise<void>;
}

const PASSED: RunResult = { status: 'passed' };
/** The output of a set-up that is only being checked is held back, and this much of its end is kept. */
const HELD_BYTES = 256 * 1024;

function shellFor({ owner, job }: Steps, checkout: Workspace, output: Output): Shell {
  const variables = {
    LANDQ_QUEUE: owner.repository.queue,
    LANDQ_BUILD: job.name,
    LANDQ_HEAD_SHA: job.headSha,
    LANDQ_BASE_SHA: job.baseSha ?? '',
    LANDQ_SCOPES: job.scopes.join(','),
  };
  return new Shell(checkout, variables, owner.ci.timeout, output);
}

/** Downloads submodules and LFS files. */
async function download({ repository, ci }: RunOwner, shell: Shell): Promise<RunResult> {
  const { config, workspaces, remote } = repository;
  for (const { name, command } of downloadsFor(ci)) {
    const inherited = shell.checkout.access.isTrusted ? workspaces.userEnv : {};
    const env = downloadEnv(inherited, config.repo, await remote.authorization());
    const result = await shell.resultOf(
      await shell.checkout.download({ ...shell.options, command, env }),
      name,
    );
    if (result.status !== 'passed') return result;
  }
  return PASSED;
}

/** Finishes the set-up in the checkout, and runs the command. */
async function runAfterSetup({ command, owner, job }: Steps, shell: Shell): Promise<RunResult> {
  const finish = owner.ci.setup?.finish;
  const finished = finish ? await shell.resultOf(await shell.run(finish), 'set-up') : PASSED;
  return finished.status === 'passed' ? runCommand(command, owner, job.n, shell) : finished;
}

/** Prepares a checkout, and runs the command in it. A failure counts only if a fresh install would give the same. */
export async function runSteps(steps: Steps, checkout: Workspace): Promise<RunResult> {
  const { repository, ci } = steps.owner;
  const shell = shellFor(steps, checkout, steps);
  const downloaded = await download(steps.owner, shell);
  if (downloaded.status !== 'passed') return downloaded;
  if (!ci.setup) return runAfterSetup(steps, shell);

  const { ended, stored } = await repository.setups.apply(ci.setup, checkout, shell.options);
  const setUp = await shell.resultOf(ended, 'set-up');
  const result = setUp.status === 'passed' ? await runAfterSetup(steps, shell) : setUp;
  if (!stored || !isFailure(result.status) || result.runAgain) return result;
  return (await runIfSetupDiffers(steps, stored)) ?? result;
}

/**
 * Runs the set-up in a new checkout. If that gives what was stored, it returns nothing, and adds nothing to the log,
 * whose end explains the failure. Otherwise it runs the command again there.
 */
async function runIfSetupDiffers(steps: Steps, suspect: StoredSetup): Promise<RunResult | undefined> {
  const { owner, signal } = steps;
  const { setup } = owner.ci;
  if (!setup) return undefined;
  await steps.sayWaitingFor('a fresh set-up, to learn whether the stored one made it fail');
  let held = Buffer.alloc(0);
  let onOutput = (chunk: Buffer): void => void (held = Buffer.concat([held, chunk]).subarray(-HELD_BYTES));

  const checkout = await steps.checkOut();
  try {
    const shell = shellFor(steps, checkout, { signal, onOutput: (chunk) => onOutput(chunk) });
    let prepared = await download(owner, shell);
    if (prepared.status === 'passed') {
      const { ended, stored } = await owner.repository.setups.runInPlace(
        setup,
        checkout,
        shell.options,
        suspect,
      );
      if (stored) return undefined;
      prepared = await shell.resultOf(ended, 'set-up');
    }
    await steps.sayWaitingFor(null);
    onOutput = steps.onOutput;
    shell.note(
      'a fresh set-up differs from the stored one, so that failure does not count, and it runs again',
    );
    onOutput(held);
    return prepared.status === 'passed' ? await runAfterSetup(steps, shell) : prepared;
  } finally {
    await checkout.remove();
  }
}
