import { buildJobsOf, checkNamesOf, type QueueConfig, verifyJobsOf } from '@landq/config';
import { hasPattern } from './checks';
import { needsSigning, ok, problem } from './findings';
import type { Finding, Intent, Pusher } from './forge';
import { webhookSecretOf } from './secret';
import { demandsOf, type Terms } from './terms';

function intentOf({ config: forge, target }: Terms, queue: string, config: QueueConfig): Intent {
  const built = checkNamesOf(buildJobsOf(config));
  const read = [...built, ...checkNamesOf(verifyJobsOf(config))];
  return {
    target,
    candidateBranch: `landq/${queue}/1`,
    strategy: config.strategy,
    committer: config.committer.email,
    readsChecks: read.length > 0,
    hasPatterns: hasPattern([...read, ...forge.requiredChecks]),
    // With scopes or a pull request's checks, runs on other commits may vouch for the one that is pushed.
    checksOfPushes: config.scopes === 'all' && !config.ignore && !config.build.reusePullChecks ? built : [],
    takesWebhooks: webhookSecretOf(forge) !== undefined,
  };
}

/** Finds all on the forge that would keep a ready pull request from landing. */
export async function inspectForge(
  terms: Terms,
  queue: string,
  queueConfig: QueueConfig,
  pusher?: Pusher,
): Promise<Finding[]> {
  const intent = { ...intentOf(terms, queue, queueConfig), pusher };
  const { forge, config, rules, target } = terms;
  const findings = [
    ...(await forge.diagnose(intent)),
    ...rules.obstacles.map(({ what, fix }) => problem('rules', `No request can land, since ${what}.`, fix)),
  ];
  if (rules.signedOnly && !queueConfig.sign)
    findings.push(needsSigning(`${target} takes only signed commits.`));
  for (const { rule, allowed } of rules.strategies.filter(
    (limit) => !limit.allowed.includes(intent.strategy),
  ))
    findings.push(
      problem(
        'rules',
        `The rule "${rule}" does not allow the strategy ${intent.strategy}.`,
        `Set "strategy" to ${allowed.join(' or ')}.`,
      ),
    );
  for (const limit of rules.mergeLimits) {
    const flaw = await limit.flaw(await forge.login());
    if (flaw)
      findings.push(problem('rules', `Writers' commands will be refused, since ${flaw.what}.`, flaw.fix));
  }
  if (config.autoLand && terms.approvals === 0)
    findings.push(
      problem(
        'rules',
        '"autoLand" is refused, since no approval is required and every push would land.',
        'Require an approval in the protection, or set "approvals: 1".',
      ),
    );
  const needs = demandsOf(rules, config).join(', ') || 'no approvals and no checks';
  const accepted = config.acceptRules.length > 0 ? ` landq passes ${config.acceptRules.join(', ')}.` : '';
  return [...findings, ok('rules', `To enter, a pull request needs: ${needs}.${accepted}`)];
}
