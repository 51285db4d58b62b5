import { isAbsolute } from 'node:path';
import { messageOf, TransientFault } from '@landq/faults';
import { type Finding, ok, problem, warning } from '@landq/forges';
import { tryGit, withoutCredentials } from '@landq/git';
import { closest } from 'fastest-levenshtein';
import type { QueueAccess, Target } from './queue-access';

const RECENT_COMMITS = 5;

export async function findTarget({
  config,
  remote,
}: QueueAccess): Promise<{ findings: Finding[]; target?: Target }> {
  let refs: Map<string, string>;
  try {
    refs = await remote.refs(['refs/heads/']);
  } catch (error) {
    if (!(error instanceof TransientFault)) throw error;
    const fix = `Check "repo", and that ${config.forge ? "the forge's token" : "this user's git credentials"} may read it.`;
    return { findings: [problem('remote', `${messageOf(error).replace(/^the/, 'The')}`, fix)] };
  }

  const reached = ok('remote', `${withoutCredentials(config.repo)} answers.`);
  const targetProblem = (message: string, fix: string): { findings: Finding[] } => ({
    findings: [reached, problem('target', message, fix)],
  });
  const branches = [...refs.keys()].map((ref) => ref.replace('refs/heads/', ''));
  const branch = config.target ?? (await remote.defaultBranch())?.replace('refs/heads/', '');
  const tip = refs.get(`refs/heads/${branch}`);
  if (branches.length === 0) return targetProblem('The remote has no branches.', 'Push a first commit.');
  if (!branch || !tip) {
    const message = branch ? `The remote has no branch ${branch}.` : 'The remote has no default branch.';
    return targetProblem(
      message,
      `Set "target" to a branch that exists, such as ${closest(branch ?? 'main', branches)}.`,
    );
  }
  if (tip.length !== 40)
    return targetProblem('The remote uses SHA-256 object IDs.', 'Use a repository with SHA-1 IDs.');
  return { findings: [reached, ok('target', `${branch} is at ${tip}.`)], target: { branch, tip } };
}

/** git refuses to move the branch that a repository on this machine has checked out. */
async function isCheckedOut(path: string, branch: string): Promise<boolean> {
  const gitOutput = async (...args: string[]): Promise<string> =>
    (await tryGit(['-C', path, ...args])).stdout.trim();
  return (
    (await gitOutput('worktree', 'list', '--porcelain'))
      .split('\n')
      .includes(`branch refs/heads/${branch}`) &&
    !/^(updateInstead|ignore|warn|false)$/i.test(await gitOutput('config', 'receive.denyCurrentBranch'))
  );
}

/** Pushes the target's present tip to the target. That changes nothing, but still needs write access. */
export async function checkPush(
  { config, remote }: QueueAccess,
  { branch, tip }: Target,
): Promise<Finding[]> {
  if (isAbsolute(config.repo) && (await isCheckedOut(config.repo, branch))) {
    const fix = 'Use a bare repository, or run "git config receive.denyCurrentBranch updateInstead" there.';
    return [problem('push', `${branch} is checked out in ${config.repo}, so git refuses pushes to it.`, fix)];
  }
  await remote.fetch([{ sha: tip, ref: `refs/heads/${branch}` }]);
  const result = await remote.push(`refs/heads/${branch}`, tip, tip);
  return 'message' in result
    ? [
        problem(
          'push',
          `The remote takes no push: ${result.message}`,
          'Give the account or key that landq uses write access.',
        ),
      ]
    : [ok('push', 'landq may push to the remote.')];
}

/**
 * A rule that requires signatures only on the target cannot be probed without moving the target.
 * If the target's recent commits are all signed, there probably is such a rule.
 */
export async function checkSignedHistory(
  { config, clone }: QueueAccess,
  { branch, tip }: Target,
): Promise<Finding[]> {
  if (config.sign || !(await clone.commitNamed(tip))) return [];
  const commits = (await clone.git(['rev-list', '--header', '--first-parent', `-${RECENT_COMMITS}`, tip]))
    .split('\0')
    .filter(Boolean);
  if (!commits.every((commit) => /^gpgsig /m.test(commit))) return [];
  return [
    warning(
      'signing',
      `The latest commits on ${branch} are all signed, and landq's would not be.`,
      `If ${branch} takes only signed commits, set "sign: { key: PATH }".`,
    ),
  ];
}
