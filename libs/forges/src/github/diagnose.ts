import type { ForgeConfig } from '@landq/config';
import { OWN_CHECK } from '@landq/contracts';
import { quoted } from '../checks';
import { messageOf } from '@landq/faults';
import { ok, problem, warning } from '../findings';
import type { Finding, Intent } from '../forge';
import type { RepoApi } from '../http/repo-api';
import { alwaysBlockedBy, delegate, type Delegated, delegatedRules, isStrict, wordsOf } from './catalogue';
import { requiresDeployments } from './graphql';
import type { Identity } from './identity';
import { checkPermissions } from './permissions';
import { appOf, type Protection, readProtection, requiredChecks } from './protection';
import { checkPushRights } from './push-rights';
import { unjudgeable } from './rules';

/** GitHub Actions reports check runs, which name their App. */
const ACTIONS_APP = 15_368;

/** The required checks that an App may report as statuses, which do not name it. */
const checksOfOtherApps = (protection: Protection, accepted: string[]): string[] =>
  requiredChecks(protection)
    .filter((check) => (appOf(check) ?? ACTIONS_APP) !== ACTIONS_APP)
    .map(({ context }) => context)
    .filter((name) => name !== OWN_CHECK && !accepted.includes(name));

/** Finds the settings under which GitHub gives no verdict on some pull requests. */
function checkVerdicts(protection: Protection, accepted: string[], deployments: Delegated[]): Finding[] {
  const { branch, classic } = protection;
  const delegated = delegatedRules(protection, accepted);
  // GitHub always has a review decision only under a classic protection that requires an approval.
  const hasDecision = Boolean(classic?.required_pull_request_reviews?.required_approving_review_count);
  const reviews = delegated.filter(({ isOfReviews, ruleset }) => isOfReviews && (ruleset || !hasDecision));
  const ofApps = checksOfOtherApps(protection, accepted);
  const blocker = alwaysBlockedBy(protection);
  const findings: Finding[] = [];

  if (blocker && reviews.length + deployments.length > 0) {
    const { what, fix } = unjudgeable(branch, blocker, [...reviews, ...deployments]);
    findings.push(problem('rules', `A request may wait for ever, since ${what}.`, fix));
  }
  if (blocker && ofApps.length > 0)
    findings.push(
      warning(
        'rules',
        `If ${quoted(ofApps)} is a private App's status, only GitHub can tell who reported it, and with ${blocker} it cannot.`,
        `Remove ${blocker}, or let that check come from any source.`,
      ),
    );
  const hidden = [
    ...wordsOf([...delegated.filter(({ isOfReviews }) => !isOfReviews), ...reviews, ...deployments]),
    ...ofApps.map((name) => `${quoted([name])} from a private App`),
  ];
  if (!blocker && isStrict(protection) && hidden.length > 0)
    findings.push(
      warning(
        'rules',
        `GitHub does not say whether a branch that is behind ${branch} has ${hidden.join(', ')}. One that is behind when it is submitted waits to be updated.`,
        'Turn off "Require branches to be up to date before merging". landq builds on the tip in any case.',
      ),
    );
  return findings;
}

const checkMerged = ({ moveBranches }: ForgeConfig, { strategy }: Intent): Finding =>
  ok(
    'merged',
    moveBranches || strategy === 'merge'
      ? 'Landed pull requests will read as merged.'
      : 'Landed pull requests will read as closed. With "moveBranches: true" they read as merged.',
  );

export async function diagnose(
  api: RepoApi,
  identity: Identity,
  config: ForgeConfig,
  intent: Intent,
): Promise<Finding[]> {
  const findings = await checkPermissions(api, identity, intent);
  const protection = await readProtection(api, intent.target);
  const deploys =
    protection.classic !== undefined &&
    (await requiresDeployments(api, intent.target).catch((error: unknown) => {
      const message = `Whether ${intent.target} requires deployments could not be read: ${messageOf(error)}.`;
      findings.push(warning('rules', message, 'Run this again.'));
      return false;
    }));
  const deployments = (deploys ? [delegate('required_deployments')] : []).filter(
    ({ rule }) => !config.acceptRules.includes(rule),
  );
  const login = await identity.login(api.client);
  return [
    ...findings,
    ...(await checkPushRights({ api, protection, intent, login, requiresDeployments: deploys })),
    ...checkVerdicts(protection, config.acceptRules, deployments),
    checkMerged(config, intent),
  ];
}
