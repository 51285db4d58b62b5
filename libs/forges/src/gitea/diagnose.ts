import { expecting } from '../fault';
import { describePusher, ok, problem, PUSH_AS_SELF, warning } from '../findings';
import type { Finding, Intent, Pusher } from '../forge';
import type { RepoApi } from '../http/repo-api';
import { isListed } from './allowlists';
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

/** Gitea answers only for the caller, so for another pusher its allowlist is read. */
async function mayPush(api: RepoApi, branch: RawBranch, pusher?: Pusher): Promise<boolean | undefined> {
  if (!pusher) return branch.user_can_push;
  if (!branch.protected) return true;
  const rule = await readProtection(api, branch);
  if (!rule?.enable_push || !rule.enable_push_whitelist) return rule?.enable_push;
  if (pusher.isDeployKey) return rule.push_whitelist_deploy_keys;
  const list = { users: rule.push_whitelist_usernames ?? [], teams: rule.push_whitelist_teams ?? [] };
  return pusher.account === undefined ? undefined : isListed(api, list, pusher.account);
}

async function checkPushRight(
  api: RepoApi,
  login: string,
  branch: RawBranch,
  { target, pusher }: Intent,
): Promise<Finding> {
  const name = pusher ? describePusher(pusher) : login;
  const may = await mayPush(api, branch, pusher);
  if (may) return ok('protection', `git pushes as ${name}, who may push to ${target}.`);
  return may === false
    ? problem(
        'protection',
        `git pushes as ${name}, who may not push to ${target}.`,
        `In the protection of ${target}, choose "Allowlist Restricted Push" and add ${name}.`,
      )
    : problem(
        'protection',
        `git pushes as ${name}, and landq cannot see whether that may push to ${target}.`,
        PUSH_AS_SELF,
      );
}

async function checkProtection(api: RepoApi, login: string, intent: Intent): Promise<Finding[]> {
  const { target } = intent;
  const branch = await api.call<RawBranch>('GET', '/branches/{target}', { target });
  const findings = [await checkPushRight(api, login, branch, intent)];
  if (!branch.user_can_merge) {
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
