import type { Endpoints } from '@octokit/types';
import { expecting, isRefusal } from '../fault';
import { PAGE_SIZE, type RepoApi } from '../http/repo-api';

type Classic = Endpoints['GET /repos/{owner}/{repo}/branches/{branch}/protection']['response']['data'];
type RawRuleset = Endpoints['GET /repos/{owner}/{repo}/rulesets/{ruleset_id}']['response']['data'];
export type Rule = Endpoints['GET /repos/{owner}/{repo}/rules/branches/{branch}']['response']['data'][number];

export interface Protection {
  branch: string;
  /** The rules of the rulesets that apply to the branch. */
  rules: Rule[];
  /** The part of the classic protection that anyone may read. */
  summary?: Classic;
  classic?: Classic;
  /** The kinds of protection that landq may not read. */
  hidden: string[];
}

/** Returns nothing if landq may not read them. */
export async function readRulesOf(api: RepoApi, branch: string): Promise<Rule[] | undefined> {
  try {
    const params = { ...api.repo, branch, per_page: PAGE_SIZE };
    return await api.client.paginate('GET /repos/{owner}/{repo}/rules/branches/{branch}', params);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // Older servers have no rulesets, and a free private repository may not use them.
    return error.refusal === 404 || /upgrade to github/i.test(error.message) ? [] : undefined;
  }
}

/** Reads a branch's classic protection and its rulesets, all of which apply together. */
export async function readProtection(api: RepoApi, branch: string): Promise<Protection> {
  const rules = await readRulesOf(api, branch);
  // This throws if landq cannot see the repository, which the 404 for its rules would not tell.
  const { protection: summary } = (
    await api.client.request('GET /repos/{owner}/{repo}/branches/{branch}', { ...api.repo, branch })
  ).data;
  // GitHub shows the full classic protection only to admins.
  const classic = summary?.enabled
    ? await api.client
        .request('GET /repos/{owner}/{repo}/branches/{branch}/protection', { ...api.repo, branch })
        .catch(expecting(403, 404))
    : undefined;
  return {
    branch,
    rules: rules ?? [],
    summary,
    classic: classic?.data,
    hidden: [
      ...(rules ? [] : ['rulesets']),
      ...(summary?.enabled && !classic ? ['a classic protection'] : []),
    ],
  };
}

export interface Ruleset {
  name: string;
  /** How landq's own account may bypass it. It is absent if the ruleset cannot be read. */
  bypass?: RawRuleset['current_user_can_bypass'];
  /** GitHub lists them only to those who may edit the ruleset. */
  actors?: RawRuleset['bypass_actors'];
}

export async function readRuleset(api: RepoApi, ruleset_id = 0): Promise<Ruleset> {
  const reply = await api.client
    .request('GET /repos/{owner}/{repo}/rulesets/{ruleset_id}', { ...api.repo, ruleset_id })
    .catch(expecting(403, 404));
  return {
    name: reply?.data.name ?? String(ruleset_id),
    bypass: reply && (reply.data.current_user_can_bypass ?? 'never'),
    actors: reply?.data.bypass_actors,
  };
}

export const mayBypass = ({ bypass }: Ruleset): boolean => bypass === 'always' || bypass === 'exempt';

export const rulesOfType = <Type extends Rule['type']>(
  { rules }: Protection,
  type: Type,
): Extract<Rule, { type: Type }>[] =>
  rules.filter((rule): rule is Extract<Rule, { type: Type }> => rule.type === type);

export const hasRule = (protection: Protection, type: Rule['type']): boolean =>
  rulesOfType(protection, type).length > 0;

/** A required check. An `app` of -1 or null stands for any App. */
export interface CheckRule {
  context: string;
  app?: number | null;
}

export function classicChecks({ summary, classic }: Protection): CheckRule[] {
  const { contexts = [], checks = [] } = (classic ?? summary)?.required_status_checks ?? {};
  return [
    ...checks.map(({ context, app_id }) => ({ context, app: app_id })),
    ...contexts
      .filter((name) => !checks.some(({ context }) => context === name))
      .map((context) => ({ context })),
  ];
}

export const checksOfRules = (rules: Rule[]): CheckRule[] =>
  rules
    .flatMap((rule) =>
      rule.type === 'required_status_checks' ? (rule.parameters?.required_status_checks ?? []) : [],
    )
    .map(({ context, integration_id }) => ({ context, app: integration_id }));

export const requiredChecks = (protection: Protection): CheckRule[] => [
  ...classicChecks(protection),
  ...checksOfRules(protection.rules),
];

export const appOf = ({ app }: CheckRule): number | undefined => (app && app > 0 ? app : undefined);
