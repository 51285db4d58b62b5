import { found, Refusal, REPO, type Routes, user } from './call';
import { Judge } from './judge';
import { type Actors, LANDQ, type Rule, type Ruleset } from './rules';
import type { GitHubState } from './state';

/** GitHub sends these, as its docs and public reports of its replies show, but its description lacks them. */
const LATER_RULES = ['code_quality', 'code_coverage', 'full_moon_only'];
const LATER_SETTINGS = ['require_extra_approval_for_unattributed_changes', 'require_two_moons'];

/** The part of a list of rules that can be held to the description. */
export const describedPartOf = (rules: Rule[]): Rule[] =>
  rules
    .filter(({ type }) => !LATER_RULES.includes(type))
    .map(({ parameters, ...rule }) => ({
      ...rule,
      parameters:
        parameters &&
        Object.fromEntries(Object.entries(parameters).filter(([name]) => !LATER_SETTINGS.includes(name))),
    }));

/** Protections, rulesets and the accounts that they name. */
export function ruleRoutes(state: GitHubState): Routes {
  const teamJson = (slug: string): object => ({ slug, id: Object.keys(state.teams).indexOf(slug) + 1 });
  const actorsJson = ({ users = [], teams = [], apps = [] }: Actors): object => ({
    users: users.map(user),
    teams: teams.map(teamJson),
    apps: apps.map((slug) => ({ slug })),
  });
  const requiredChecks = (): object => ({ contexts: state.classic?.checks, strict: state.classic?.strict });
  const rulesetJson = ({ id, name, bypass, actors }: Ruleset): object => ({
    id,
    name,
    current_user_can_bypass: bypass,
    bypass_actors: actors,
  });

  return {
    // An App is no collaborator, so it has no role here.
    [`GET ${REPO}/collaborators/{username}/permission`]: ({ params: { username = '' } }) => {
      const role_name = found(state.roles[username]);
      const id = Object.keys(state.roles).indexOf(username) + 1;
      return { json: { permission: role_name.replace('maintain', 'write'), role_name, user: { id } } };
    },
    'GET /orgs/{org}/teams': () => ({ items: Object.keys(state.teams).map(teamJson) }),
    'GET /orgs/{org}/teams/{team_slug}/memberships/{username}': ({ params }) => {
      found(state.teams[String(params.team_slug)]?.find((member) => member === params.username));
      return { json: { state: 'active' } };
    },
    'GET /orgs/{org}/memberships/{username}': ({ params }) => ({
      json: { role: params.username === 'bob' ? 'admin' : 'member' },
    }),

    [`GET ${REPO}/rules/branches/{branch}`]: ({ params }) => ({
      items: new Judge(state).rulesOf(String(params.branch)),
    }),
    [`GET ${REPO}/rulesets/{ruleset_id}`]: ({ params }) => ({
      json: rulesetJson(found(state.rulesets.find(({ id }) => id === Number(params.ruleset_id)))),
    }),
    [`POST ${REPO}/rulesets`]: ({ body, login }) => {
      if (state.roles[login] !== 'admin') throw new Refusal(404, 'Not Found');
      const given = body as unknown as Pick<Ruleset, 'name' | 'rules'> & {
        bypass_actors?: Ruleset['actors'];
        conditions: { ref_name: { include: string[] } };
      };
      const ruleset: Ruleset = {
        id: 100 + state.nextId(),
        name: given.name,
        branch: String(given.conditions.ref_name.include[0]).replace('refs/heads/', ''),
        rules: given.rules,
        bypass: given.bypass_actors?.some(({ actor_id }) => actor_id === 5) ? 'always' : 'never',
        actors: given.bypass_actors,
      };
      state.otherRulesets.push(ruleset);
      return { status: 201, json: rulesetJson(ruleset) };
    },
    [`DELETE ${REPO}/rulesets/{ruleset_id}`]: ({ params }) => {
      state.otherRulesets = state.otherRulesets.filter(({ id }) => id !== Number(params.ruleset_id));
      return { status: 204 };
    },

    [`GET ${REPO}/branches/{branch}`]: ({ params }) => ({
      json: {
        protected: params.branch === 'develop',
        protection: {
          enabled: Boolean(params.branch === 'main' && state.classic),
          required_status_checks: params.branch === 'main' ? requiredChecks() : undefined,
        },
      },
    }),
    [`GET ${REPO}/branches/{branch}/protection`]: ({ params }) => {
      const classic = found(params.branch === 'main' && state.classic?.readable ? state.classic : undefined);
      return {
        json: {
          required_status_checks: requiredChecks(),
          lock_branch: { enabled: classic.locked ?? false },
          enforce_admins: { enabled: classic.bindsLandq ?? false },
          restrictions: classic.restrictions && actorsJson(classic.restrictions),
          required_pull_request_reviews: {
            required_approving_review_count: classic.approvals,
            require_code_owner_reviews: classic.codeOwners ?? false,
            bypass_pull_request_allowances: actorsJson(classic.bypassers ?? LANDQ),
          },
        },
      };
    },
  };
}
