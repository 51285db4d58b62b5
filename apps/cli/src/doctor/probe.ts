import { buildJobsOf } from '@landq/config';
import { randomBytes } from 'node:crypto';
import { messageOf, TransientFault } from '@landq/faults';
import { type Finding, needsSigning, ok, problem, warning } from '@landq/forges';
import { type Signer, writeCommit } from '@landq/git';
import { runnerFor, someRunner } from '@landq/runs';
import { checkSignature } from './forge';
import type { QueueAccess, Target } from './queue-access';

/** Makes an empty commit with the same committer and signature as landq's real commits. */
async function probeCommit({ config, clone }: QueueAccess, tip: string, branch: string): Promise<string> {
  const committer = { ...config.committer, date: `${Math.floor(Date.now() / 1000)} +0000` };
  const signer: Signer | undefined = config.sign && {
    ...config.sign,
    recall: async () => undefined,
    keep: async (_, signed) => signed,
  };
  const message = `Probe ${branch}${someRunner(config.build, 'usesForge') ? '' : ' [skip ci]'}`;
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
  // If builds need no branch on the remote, the refusal is only a warning.
  return !someRunner(config.build, 'usesBranches')
    ? warning('probe', message, 'If that rule also holds for the target, meet it or excuse landq from it.')
    : problem('probe', message, 'Let landq create and delete branches under landq/.');
}

/** Pushes a commit to a branch under `landq/`, reports how the remote and CI respond, and deletes the branch. */
export async function probe(access: QueueAccess, target: Target): Promise<Finding[]> {
  const { tip } = target;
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
    findings.push(...(await checkSignature(access, target, sha)));
    // One branch starts the workflows of every job, so their checks are awaited together.
    const jobs = buildJobsOf(config).filter(({ checks }) => checks);
    const all = jobs[0] && { ...jobs[0], checks: jobs.flatMap(({ checks = [] }) => checks) };
    const ci = all && forge && (await runnerFor(all).probe?.(all, forge, branch, sha));
    if (ci) findings.push(ci);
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
