import { checksNamed } from './checks';
import { readiness } from './readiness';
import { needsPerson, NO_RULES } from './rules';
import { readTerms } from './terms';

const PULL = { number: 1, sha: 'a', base: 'main', state: 'open', draft: false, labels: [], description: '' };
const PIN = {
  number: 1,
  sha: 'a',
  base: 'main',
  strategy: 'squash',
  beneath: [],
  keptApprovals: async () => [],
  standingOrder: async () => undefined,
};
const CONFIG = {
  url: 'https://git.example.com',
  repo: 'acme/shop',
  approvals: 0,
  requiredChecks: [],
  allowSkipped: [],
  blockingLabels: [],
};

/** Judges a pull request that is ready except for what is given, and puts the result in one line. */
async function judge({ pull, pin, rules, config, checks = [], reviews, others = {}, traits }) {
  const forge = {
    rules: async () => ({ ...NO_RULES, ...rules, checks: checksNamed(rules?.checks ?? []) }),
    checks: async (sha) => checks.filter(({ on = 'a' }) => on === sha),
    reviews: async () => ({ approvedBy: [], blockedBy: [], ...reviews }),
    pull: async (number) => others[number] && { ...PULL, number, sha: 'other', ...others[number] },
    ...traits,
  };
  const terms = await readTerms(forge, { forge: { ...CONFIG, ...config } }, 'main');
  const result = await readiness(terms, { ...PIN, ...pin }, pull === null ? undefined : { ...PULL, ...pull });
  if (result.kind === 'ended') return `${result.ending.reason.kind}: ${result.ending.reason.message}`;
  return result.kind === 'waiting' ? `${result.for}: ${result.on}` : 'ready';
}

const needsCi = { rules: { checks: ['ci'] } };
const ci = (state) => ({ name: 'ci', state });
const configuresCi = { config: { requiredChecks: ['ci'] } };
const dependsOn2 = { pull: { description: 'Depends-On: #2' } };
const signedOff = {
  name: 'a sign-off',
  lackOf: async () => needsPerson('a sign-off'),
};

test.each([
  ['has nothing asked of it', {}, /^ready/],
  ['is gone', { pull: null }, /^stale: #1 is no longer on the forge/],
  ['was pushed to', { pull: { sha: 'b' } }, /^stale: #1 moved from a to b/],
  ['was closed', { pull: { state: 'closed' } }, /^cancelled: #1 was closed/],
  ['was given another base', { pull: { base: 'release' } }, /^stale: The base of #1/],
  ['was moved from its stack to the target', { pin: { base: 'lower' } }, /^ready/],
  ['was merged into the target', { ...needsCi, pull: { state: 'merged' } }, /^ready/],
  [
    'was merged elsewhere',
    { pull: { state: 'merged', base: 'lower' } },
    /^cancelled: #1 was merged into lower/,
  ],

  ['is a draft', { pull: { draft: true } }, /^person: #1 to be marked as ready/],
  [
    'has a blocking label',
    { pull: { labels: ['WIP'] }, config: { blockingLabels: ['wip'] } },
    /^person: the label "WIP"/,
  ],
  [
    'has a request for changes',
    { reviews: { approvedBy: ['al'], blockedBy: ['bo'] } },
    /^person: bo to approve/,
  ],
  [
    'has fewer approvals than the stricter of protection and config',
    { rules: { approvals: 1 }, config: { approvals: 3 }, reviews: { approvedBy: ['al'] } },
    /^person: 2 more approvals/,
  ],
  [
    'lost an approval when landq changed its base',
    { rules: { approvals: 1 }, pin: { keptApprovals: async () => ['al'] } },
    /^ready/,
  ],
  [
    'has one approval, both kept and given again',
    { rules: { approvals: 2 }, reviews: { approvedBy: ['al'] }, pin: { keptApprovals: async () => ['al'] } },
    /^person: 1 more approval of/,
  ],

  [
    'lacks a check that only the config requires',
    { config: { requiredChecks: ['ci'] } },
    /^checks: "ci" to pass/,
  ],
  ['has a running check', { ...needsCi, checks: [ci('pending')] }, /^checks: "ci" to pass/],
  [
    'has a failed check, and is a draft',
    { ...needsCi, checks: [ci('failed')], pull: { draft: true } },
    /^invalid: .*"ci" failed/,
  ],
  [
    'has a skipped check that the config requires',
    { ...configuresCi, checks: [ci('skipped')] },
    /^invalid: .*"ci" was skipped/,
  ],
  [
    'has a check that may be skipped',
    { checks: [ci('skipped')], config: { requiredChecks: ['ci'], allowSkipped: ['c*'] } },
    /^ready/,
  ],
  ['has a skipped check that its forge passes', { ...needsCi, checks: [ci('skipped')] }, /^ready/],
  [
    'has passed what a pattern matches so far',
    {
      checks: [ci('passed')],
      config: { requiredChecks: ['c*'] },
      traits: { workflowRuns: async () => [{ isActive: true }] },
    },
    /^checks: the workflows of #1/,
  ],
  [
    'has passed what a pattern matches, with runs that landq may not read',
    {
      checks: [ci('passed')],
      config: { requiredChecks: ['c*'] },
      traits: { workflowRuns: async () => undefined },
    },
    /^rule: .*read the Actions runs/,
  ],
  [
    'has a failed check, and is to land whenever it is ready',
    { ...needsCi, checks: [ci('failed')], pin: { standingOrder: async () => 'asked' } },
    /^person: a fix or a rerun/,
  ],
  [
    'came by autoLand, where no approval is required any more',
    { pin: { standingOrder: async () => 'by-default' } },
    /^person: 1 more approval/,
  ],
  ["needs only landq's own status", { rules: { checks: ['landq'] } }, /^ready/],

  ['depends on an open one', { ...dependsOn2, others: { 2: {} } }, /^person: #2 to land/],
  ['depends on one beneath it', { ...dependsOn2, others: { 2: {} }, pin: { beneath: [2] } }, /^ready/],
  [
    'depends on an abandoned one',
    { ...dependsOn2, others: { 2: { state: 'closed' } } },
    /^invalid: .*closed without landing/,
  ],
  [
    'depends on one that landq squashed and closed',
    {
      ...dependsOn2,
      others: { 2: { state: 'closed' } },
      checks: [{ name: 'landq', state: 'passed', on: 'other' }],
    },
    /^ready/,
  ],
  [
    'depends on itself in the end',
    { ...dependsOn2, others: { 2: { description: 'Depends-On: #1' } } },
    /^invalid: .*#1 → #2 → #1/,
  ],

  [
    'meets a rule that holds everything',
    { rules: { obstacles: [{ what: 'main is locked' }] } },
    /^rule: .*main is locked/,
  ],
  ["lacks one of the forge's own conditions", { rules: { conditions: [signedOff] } }, /^person: a sign-off/],
  [
    'has all that landq can see, but not the verdict of the forge',
    { rules: { verdict: signedOff } },
    /^person: a sign-off/,
  ],
])('a pull request that %s', async (_, given, expected) => {
  expect(await judge(given)).toMatch(expected);
});
