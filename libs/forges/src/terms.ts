import type { ForgeConfig } from '@landq/config';
import { OWN_CHECK } from '@landq/contracts';
import { isTrustedBot } from './api-shapes';
import { quoted } from './checks';
import type { Repository } from './dependencies';
import { SIGNING_FIX } from './findings';
import type { Forge } from './forge';
import type { Obstacle, Rules } from './rules';

/** What a pull request is judged against. */
export interface Terms {
  forge: Forge;
  config: ForgeConfig;
  target: string;
  /** The target branch's rules. They apply to every pull request of a stack, and the config may add to them. */
  rules: Rules;
  /** The approvals that the rules or the config require, whichever is more. */
  approvals: number;
  /** The repositories of the queues, whose pull requests one may depend on. */
  others: Repository[];
  /** All that holds every request. */
  obstacles: Obstacle[];
}

export async function readTerms(
  forge: Forge,
  { forge: config, sign }: { forge: ForgeConfig; sign?: object },
  target: string,
  others: Repository[] = [],
): Promise<Terms> {
  const rules = await forge.rules(target);
  const unsigned = { what: `${target} takes only signed commits, and landq has no key`, fix: SIGNING_FIX };
  return {
    forge,
    config,
    target,
    rules,
    others,
    approvals: Math.max(rules.approvals, config.approvals),
    obstacles: [...rules.obstacles, ...(rules.signedOnly && !sign ? [unsigned] : [])],
  };
}

export const requiresOwnCheck = ({ checks }: Rules): boolean => checks.some(({ fits }) => fits(OWN_CHECK));

/** What the rules ask of a pull request, each in words that complete "A pull request needs ...". */
export function demandsOf(
  { approvals, checks, strategies, conditions, verdict }: Rules,
  config?: ForgeConfig,
): string[] {
  const count = Math.max(approvals, config?.approvals ?? 0);
  const names = new Set([...checks.map(({ name }) => name), ...(config?.requiredChecks ?? [])]);
  names.delete(OWN_CHECK);
  return [
    ...(count > 0 ? [`${count} ${count === 1 ? 'approval' : 'approvals'}`] : []),
    ...(names.size > 0 ? [`${quoted([...names])} to pass`] : []),
    ...strategies.map(({ allowed }) => `the strategy ${allowed.join(' or ')}`),
    ...conditions.flatMap(({ name }) => name ?? []),
    ...(verdict?.demands ?? []),
  ];
}

/** Returns why a writer could not have merged into the target, as a clause with no full stop. */
export async function refusalToMerge({ config, rules }: Terms, user: string): Promise<string | undefined> {
  if (isTrustedBot(config, user)) return undefined;
  for (const limit of rules.mergeLimits) {
    const refusal = await limit.refusalOf(user);
    if (refusal) return refusal;
  }
  return undefined;
}
