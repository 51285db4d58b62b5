import { expecting } from '../fault';
import { needsSigning, ok, problem, warning } from '../findings';
import type { Finding, Intent } from '../forge';
import type { RepoApi } from '../http/repo-api';
import type { RawBranch } from './api';
import { readProtection } from './rules';

interface RawRepository {
  full_name: string;
  allow_manual_merge: boolean;
  permissions: { admin: boolean; push: boolean };
}

async function checkPermissions(
  api: RepoApi,
  login: string,
  { full_name, permissions }: RawRepository,
): Promise<Finding> {
  const fix = `Make ${login} an administrator of ${full_name}.`;
  if (!permissions.push) return problem('token', `${login} may not write to ${full_name}.`, fix);
  if (!permissions.admin) {
    return problem(
      'token',
      `Gitea tells only an administrator who may write, so ${login} cannot act on /land or a label.`,
      fix,
    );
  }
  // No comment has the ID 0, so this changes nothing. Gitea returns 404 if the token may write comments, and
  // 403 if not.
  const mayWriteComments = await api
    .call('PATCH', '/issues/comments/0', { body: '-' })
    .catch(expecting(404))
    .then(() => true, expecting(403));
  return mayWriteComments
    ? ok('token', `${login} administers ${full_name}.`)
    : problem(
        'token',
        'The token may not write comments.',
        'Make one with write:repository, write:issue and read:user.',
      );
}

async function checkProtection(api: RepoApi, login: string, { target, signs }: Intent): Promise<Finding[]> {
  const branch = await api.call<RawBranch>('GET', '/branches/{target}', { target });
  const findings = [
    branch.user_can_push
      ? ok('protection', `${login} may push to ${target}.`)
      : problem(
          'protection',
          `${login} may not push to ${target}.`,
          `In the protection of ${target}, choose "Allowlist Restricted Push" and add ${login}.`,
        ),
  ];
  const rule = branch.protected ? await readProtection(api, branch) : undefined;
  if (rule?.require_signed_commits && !signs)
    findings.push(needsSigning(`${target} takes only signed commits.`));
  if (branch.user_can_push && !branch.user_can_merge) {
    findings.push(
      warning(
        'merged',
        `${login} may not merge into ${target}, so landed pull requests will read as closed.`,
        `Add ${login} to the merge allowlist.`,
      ),
    );
  }
  return findings;
}

export async function diagnose(api: RepoApi, login: string, intent: Intent): Promise<Finding[]> {
  const repository = await api.call<RawRepository>('GET', '');
  return [
    await checkPermissions(api, login, repository),
    ...(await checkProtection(api, login, intent)),
    repository.allow_manual_merge
      ? ok('merged', 'Landed pull requests will read as merged.')
      : warning(
          'merged',
          'Landed pull requests will read as closed, not as merged.',
          `Turn on the merge style "Manually merged" in the repository's settings.`,
        ),
  ];
}
