import { sameName } from '../api-shapes';
import { expecting } from '../fault';
import type { RepoApi } from '../http/repo-api';
import { type MergeLimit, orAccept } from '../rules';
import { type Protection, readRuleset, type Ruleset, rulesOfType } from './protection';

/** Whether someone is on a list. It is undefined if landq may not read what would tell. */
type Listed = boolean | undefined;

/** A list in a classic protection. */
export interface Actors {
  users?: { login?: string }[];
  teams?: { id: number | bigint }[];
  apps?: ({ slug?: string } | null)[];
}

const MEMBERS_FIX = 'Give the App "Members: read" on the organisation, or the token the scope read:org';

/** The roles that each of GitHub's IDs for a repository role stands for. A role includes those above it. */
const ROLES: Record<number, string[]> = {
  4: ['write', 'maintain', 'admin'],
  2: ['maintain', 'admin'],
  5: ['admin'],
};

async function anyOf(tests: (() => Listed | Promise<Listed>)[]): Promise<Listed> {
  let listed: Listed = false;
  for (const test of tests) {
    const result = await test();
    if (result) return true;
    if (result === undefined) listed = undefined;
  }
  return listed;
}

/** An App is no collaborator, so it has no role. */
export async function accountOf(api: RepoApi, username: string): Promise<{ id?: number; role?: string }> {
  const reply = await api.client
    .request('GET /repos/{owner}/{repo}/collaborators/{username}/permission', { ...api.repo, username })
    .catch(expecting(404));
  return { id: Number(reply?.data.user?.id), role: reply?.data.role_name || reply?.data.permission };
}

const readTeams = ({ client, repo }: RepoApi) =>
  client.paginate('GET /orgs/{org}/teams', { org: repo.owner, per_page: 100 }).catch(expecting(403, 404));

/** The team is looked up first, since a 404 for a membership also stands for a team that landq cannot see. */
async function isInTeam(api: RepoApi, id: number, username: string): Promise<Listed> {
  const team = (await readTeams(api))?.find((known) => Number(known.id) === id);
  if (!team) return undefined;
  const params = { org: api.repo.owner, team_slug: team.slug, username };
  const reply = await api.client
    .request('GET /orgs/{org}/teams/{team_slug}/memberships/{username}', params)
    .catch(expecting(404));
  return reply?.data.state === 'active';
}

async function ownsOrganisation(api: RepoApi, username: string): Promise<Listed> {
  if (!(await readTeams(api))) return undefined;
  const reply = await api.client
    .request('GET /orgs/{org}/memberships/{username}', { org: api.repo.owner, username })
    .catch(expecting(404));
  return reply?.data.role === 'admin';
}

export const isAmong = (api: RepoApi, { users, teams, apps }: Actors, user: string): Promise<Listed> =>
  anyOf([
    () => Boolean(users?.some(({ login = '' }) => sameName(login, user))),
    () => Boolean(apps?.some((app) => sameName(`${app?.slug}[bot]`, user))),
    ...(user.endsWith('[bot]') ? [] : (teams ?? [])).map(
      ({ id }) =>
        () =>
          isInTeam(api, Number(id), user),
    ),
  ]);

/** Doc: "Repository roles for an organization". The roles Maintain and Admin may push to a protected branch. */
export const passesRestrictions = (api: RepoApi, actors: Actors, user: string): Promise<Listed> =>
  anyOf([
    async () => ['maintain', 'admin'].includes((await accountOf(api, user)).role ?? ''),
    () => isAmong(api, actors, user),
  ]);

export async function isBypassActor(api: RepoApi, actors: Ruleset['actors'], user: string): Promise<Listed> {
  if (!actors) return undefined;
  const { id, role = '' } = await accountOf(api, user);
  return anyOf(
    actors.map(({ actor_type, actor_id }) => () => {
      if (actor_type === 'Team') return isInTeam(api, Number(actor_id), user);
      if (actor_type === 'OrganizationAdmin') return ownsOrganisation(api, user);
      if (actor_type === 'RepositoryRole') return ROLES[Number(actor_id)]?.includes(role);
      return String(actor_type) === 'User' && Number(actor_id) === id;
    }),
  );
}

function refusalFrom(listed: Listed, user: string, who: string): string | undefined {
  if (listed) return undefined;
  return listed === false
    ? `${user} is not among ${who}`
    : `landq may not read whether ${user} is among ${who}`;
}

function restrictions(api: RepoApi, branch: string, actors: Actors): MergeLimit {
  const [rule, who] = ['restrictions', `those who may push to ${branch}`];
  return {
    rule,
    refusalOf: async (user) => refusalFrom(await passesRestrictions(api, actors, user), user, who),
    async flaw(login) {
      if (actors.teams?.length)
        return (await readTeams(api))
          ? undefined
          : { what: `landq may not read the teams among ${who}`, fix: `${MEMBERS_FIX}, ${orAccept(rule)}.` };
      if (actors.users?.some((user) => !sameName(user.login ?? '', login))) return undefined;
      return {
        what: `no person is named among ${who}, which leaves only the roles Maintain and Admin`,
        fix: `Name those who may land, ${orAccept(rule)}.`,
      };
    },
  };
}

function restrictedUpdates(api: RepoApi, branch: string, ruleset?: number): MergeLimit {
  const [rule, who] = ['update', `those who may bypass the rule "Restrict updates" on ${branch}`];
  return {
    rule,
    refusalOf: async (user) =>
      refusalFrom(await isBypassActor(api, (await readRuleset(api, ruleset)).actors, user), user, who),
    async flaw() {
      const types = (await readRuleset(api, ruleset)).actors?.map(({ actor_type }) => actor_type);
      const fix = `Remove the rule, ${orAccept(rule)}.`;
      if (!types) return { what: `landq may not read ${who}`, fix };
      if (types.every((type) => type === 'Integration' || type === 'DeployKey'))
        return { what: `no person is among ${who}`, fix };
      const needsMembers = types.includes('Team') || types.includes('OrganizationAdmin');
      return needsMembers && !(await readTeams(api))
        ? { what: `landq may not read the members among ${who}`, fix: `${MEMBERS_FIX}, ${orAccept(rule)}.` }
        : undefined;
    },
  };
}

/** On GitHub, whoever may not push to a branch may not merge into it either. */
export function mergeLimitsOf(api: RepoApi, protection: Protection): MergeLimit[] {
  const { branch, classic } = protection;
  return [
    ...(classic?.restrictions ? [restrictions(api, branch, classic.restrictions)] : []),
    ...rulesOfType(protection, 'update').map(({ ruleset_id }) => restrictedUpdates(api, branch, ruleset_id)),
  ];
}
