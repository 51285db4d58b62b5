import type { Contexts } from './expressions';
import type { WorkflowJob } from './files';

/** What stands in a job for each of the runner's variables that has an equal there. */
export const RUNNER_VARIABLES: Record<string, string> = {
  GITHUB_WORKSPACE: '"$PWD"',
  GITHUB_SHA: '"$LANDQ_HEAD_SHA"',
  GITHUB_ENV: '"$(mktemp)"',
  GITHUB_PATH: '"$(mktemp)"',
  GITHUB_OUTPUT: '/dev/null',
  GITHUB_STEP_SUMMARY: '/dev/null',
  RUNNER_TEMP: '"$TMPDIR"',
  RUNNER_OS: 'Linux',
};

/** The contexts of a run for a team member's pull request into `target`, or for a push of `branch`. */
export function contextsFor(event: string, target: string, branch = 'change'): Contexts {
  const user = { login: 'member', type: 'User' };
  const isPull = event === 'pull_request';
  const pull = { draft: false, merged: false, labels: [], title: '', body: '', user, base: { ref: target } };
  const github = {
    event_name: event,
    ref: isPull ? 'refs/pull/1/merge' : `refs/heads/${branch}`,
    ref_name: isPull ? '1/merge' : branch,
    ref_type: 'branch',
    base_ref: isPull ? target : '',
    head_ref: isPull ? branch : '',
    actor: user.login,
    workspace: '${GITHUB_WORKSPACE}',
    sha: '${GITHUB_SHA}',
    event: {
      action: isPull ? 'synchronize' : null,
      pull_request: isPull ? pull : null,
      head_commit: { message: '' },
      inputs: null,
      repository: { default_branch: target },
    },
  };
  return { github, gitea: github, runner: { os: 'Linux', temp: '${RUNNER_TEMP}', debug: '' } };
}

/** Adds that the jobs which a job needs have passed. */
export const withNeeds = (contexts: Contexts, { needs }: WorkflowJob): Contexts => ({
  ...contexts,
  needs: Object.fromEntries(needs.map((name) => [name, { result: 'success' }])),
});
