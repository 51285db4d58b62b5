import { join, resolve } from 'node:path';
import type { CiConfig } from '@landq/config';
import { UserError } from '@landq/contracts';
import { type Finding, ok, problem, warning } from '@landq/forges';
import { tryGit } from '@landq/git';
import { packagesAbove, whyNoSandbox } from '@landq/workspaces';
import type { Logger } from 'pino';
import { runnerFor } from './runners';

const INSTALL_BUBBLEWRAP = 'Install the package bubblewrap, and allow it to make namespaces';

async function checkSandbox({ sandbox = 'auto' }: CiConfig): Promise<Finding> {
  if (sandbox === 'off') return ok('sandbox', 'The sandbox is turned off.');
  const cause = await whyNoSandbox();
  if (!cause) return ok('sandbox', 'Commands run in a sandbox.');
  return sandbox === 'strict'
    ? problem('sandbox', `"sandbox: strict" is set, but ${cause}.`, `${INSTALL_BUBBLEWRAP}.`)
    : warning(
        'sandbox',
        `Commands run with no sandbox, since ${cause}.`,
        `${INSTALL_BUBBLEWRAP}, or set "sandbox: off".`,
      );
}

async function checkLfs({ lfs }: CiConfig): Promise<Finding[]> {
  if (!lfs || (await tryGit(['lfs', 'version'])).code === 0) return [];
  return [problem('lfs', '"lfs: true" is set, but git-lfs is not installed.', 'Install git-lfs.')];
}

function checkWorkDir(workDir: string): Finding[] {
  const packages = packagesAbove(join(resolve(workDir), 'checkout'));
  if (!packages) return [];
  return [
    warning(
      'checkouts',
      `Every build would find the packages in ${packages}.`,
      'Remove them, or set LANDQ_WORK_DIR to a folder elsewhere.',
    ),
  ];
}

/** Checks that this machine has what these `build` or `verify` sections need. Each finding is given once. */
export async function checkMachine(sections: (CiConfig | undefined)[], workDir: string): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const ci of sections) {
    if (ci && runnerFor(ci).runsLocally)
      findings.push(await checkSandbox(ci), ...(await checkLfs(ci)), ...checkWorkDir(workDir));
  }
  return [...new Map(findings.map((finding) => [finding.message, finding])).values()];
}

/** `landq up` hosts two workers that check the machine, and should give each warning once. */
const warned = new Set<string>();

/** Refuses to start a worker whose machine cannot run its commands, and logs what it can run only in part. */
export async function requireFitMachine(
  sections: (CiConfig | undefined)[],
  workDir: string,
  log: Logger,
): Promise<void> {
  for (const { level, message, fix } of await checkMachine(sections, workDir)) {
    if (level === 'problem') throw new UserError('bad-setting', `${message} ${fix}`);
    if (level === 'warning' && !warned.has(message)) log.warn(`${message} ${fix}`);
    warned.add(message);
  }
}
