import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { formatDuration } from '@landq/config';
import { messageOf, TransientFault } from '@landq/faults';
import {
  expecting,
  type Finding,
  type Forge,
  needsSigning,
  ok,
  problem,
  quoted,
  tally,
  warning,
} from '@landq/forges';
import { type Signer, writeCommit } from '@landq/git';
import type { QueueAccess, Target } from './queue-access';

const POLL_MS = 1_000;

/** Makes an empty commit with the same committer and signature as landq's real commits. */
async function probeCommit({ config, clone }: QueueAccess, tip: string, branch: string): Promise<string> {
  const committer = { ...config.committer, date: `${Math.floor(Date.now() / 1000)} +0000` };
  const signer: Signer | undefined = config.sign && {
    ...config.sign,
    recall: async () => undefined,
    keep: async (_, signed) => signed,
  };
  const message = `Probe ${branch}${config.build.checks ? '' : ' [skip ci]'}`;
  return writeCommit(
    clone,
    { tree: await clone.treeOf(tip), parents: [tip], message, author: committer, committer },
    signer,
  );
}

function explainRefusal({ config }: QueueAccess, branch: string, refusal: string): Finding {
  const message = `The remote refused a commit on ${branch}: ${refusal}`;
  if (/\bsign|unsigned|unverified|gpg/i.test(refusal)) {
    return config.sign
      ? problem(
          'signing',
          message,
          'Make the remote trust the key in "sign", for the address in "committer".',
        )
      : needsSigning(message);
  }
  // A build command needs no branch on the remote, so for it the refusal is only a warning.
  return config.build.command
    ? warning('probe', message, 'If that rule also holds for the target, meet it or excuse landq from it.')
    : problem('probe', message, 'Let landq create and delete branches under landq/.');
}

async function awaitChecks(
  { config }: QueueAccess,
  forge: Forge,
  branch: string,
  sha: string,
): Promise<Finding> {
  const { checks = [], startTimeout, timeout } = config.build;
  console.error(`Waiting up to ${formatDuration(startTimeout)} for ${quoted(checks)} to start on ${branch}.`);
  for (const startedAt = Date.now(); ; await delay(POLL_MS)) {
    // Read the runs before the checks. A job that depends on other jobs has no check until they finish.
    const ciIsRunning = (await forge.activeRuns(branch)).length > 0;
    const seen = await forge.checks(sha);
    const { missing } = tally(seen, checks, []);
    if (missing.length === 0) return ok('ci', `${quoted(checks)} started on ${branch}.`);
    if (Date.now() - startedAt < (ciIsRunning ? timeout : startTimeout)) continue;

    const fix =
      seen.length > 0
        ? `What did report there: ${quoted(seen.map(({ name }) => name))}. Put the right names in build.checks.`
        : 'Make CI run on pushes to landq/**, with no filter on paths, and report a status.';
    return problem('ci', `${quoted(missing)} did not start on ${branch}.`, fix);
  }
}

/** Pushes a commit to a branch under `landq/`, reports how the remote and CI respond, and deletes the branch. */
export async function probe(access: QueueAccess, { tip }: Target): Promise<Finding[]> {
  const { queue, config, remote, forge } = access;
  const branch = `landq/${queue}/doctor-${randomBytes(4).toString('hex')}`;
  const ref = `refs/heads/${branch}`;
  await remote.fetch([{ sha: tip }]);
  const sha = await probeCommit(access, tip, branch).catch((error: unknown) => {
    if (!(error instanceof TransientFault)) throw error;
    return problem(
      'signing',
      messageOf(error),
      'Point "sign.key" at a private key that needs no passphrase.',
    );
  });
  if (typeof sha !== 'string') return [sha];

  const pushed = await remote.push(ref, sha, '');
  if (pushed.kind !== 'pushed')
    return [explainRefusal(access, branch, 'message' in pushed ? pushed.message : 'it exists')];
  const findings = [
    ok('probe', `The remote took ${config.sign ? 'a signed' : 'an unsigned'} commit on ${branch}.`),
  ];
  try {
    if (forge && config.build.checks) {
      findings.push(await awaitChecks(access, forge, branch, sha));
      for (const run of await forge.activeRuns(branch)) await forge.cancelRun(run).catch(expecting(403));
    }
  } finally {
    const deleted = await remote.push(ref, null, sha);
    if (deleted.kind !== 'pushed')
      findings.push(
        warning(
          'probe',
          `The remote kept ${branch}.`,
          'Delete it, and let landq delete branches under landq/.',
        ),
      );
  }
  return findings;
}
