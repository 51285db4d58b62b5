import { sameName } from '../api-shapes';
import { expecting } from '../fault';
import type { RepoApi } from '../http/repo-api';
import { type MergeLimit, orAccept } from '../rules';

export interface Allowlist {
  users: string[];
  teams: string[];
}

const TEAMS_FIX = "Add the scope read:organization to landq's token, and its account to those teams";

/** Returns nothing if landq may not read the members of one of the teams. */
async function membersOf(api: RepoApi, names: string[]): Promise<string[] | undefined> {
  if (names.length === 0) return [];
  try {
    const teams = await api.call<{ id: number; name: string }[]>('GET', '/teams');
    const members: string[] = [];
    for (const { id } of teams.filter(({ name }) => names.includes(name)))
      members.push(...(await api.list<{ login: string }>(`//teams/${id}/members`)).map(({ login }) => login));
    return members;
  } catch (error) {
    return expecting(403, 404)(error);
  }
}

/** Returns nothing if landq cannot tell. */
export async function isListed(
  api: RepoApi,
  { users, teams }: Allowlist,
  user: string,
): Promise<boolean | undefined> {
  const hasUser = (names: string[] | undefined): boolean | undefined =>
    names?.some((name) => sameName(name, user));
  return hasUser(users) || hasUser(await membersOf(api, teams));
}

export function mergeAllowlist(api: RepoApi, branch: string, list: Allowlist): MergeLimit {
  const rule = 'enable_merge_whitelist';
  const hiddenTeams = `landq may not read the teams on the merge allowlist of ${branch}`;
  return {
    rule,
    async refusalOf(user) {
      const listed = await isListed(api, list, user);
      if (listed) return undefined;
      return listed === false
        ? `${user} is not on the merge allowlist of ${branch}`
        : `${hiddenTeams}, and ${user} is not on it by name`;
    },
    async flaw(login) {
      const members = await membersOf(api, list.teams);
      if (!members) return { what: hiddenTeams, fix: `${TEAMS_FIX}, ${orAccept(rule)}.` };
      if ([...list.users, ...members].some((name) => !sameName(name, login))) return undefined;
      return {
        what: `the merge allowlist of ${branch} has no person on it`,
        fix: `Add those who may land, ${orAccept(rule)}.`,
      };
    },
  };
}
