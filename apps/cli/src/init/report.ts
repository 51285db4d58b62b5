import { ONLY_JOB } from '@landq/contracts';
import { colours, sanitize, table } from '../terminal';
import type { LeftOut } from './checks/check';
import type { RepositoryInfo } from './inspect';
import type { Plan } from './plan';
import { type ForgeOffer, onlyJobOf, usesForgeChecks } from './template';

const WIDTH = 100;

function brief(text: string): string {
  const line = sanitize(text)
    .trim()
    .replace(/\s*\n.*/s, ' …');
  return line.length > WIDTH ? `${line.slice(0, WIDTH - 1)}…` : line;
}

/** Lists what is left out under each reason. */
export function describeLeftOut(leftOut: LeftOut[]): string {
  const reasons = [...new Set(leftOut.map(({ why }) => why))].map((reason) => {
    const names = new Set(leftOut.filter(({ why }) => why === reason).map(({ what }) => brief(what)));
    return `  ${sanitize(reason)}:\n${[...names].map((name) => colours.dim(`    ${name}`)).join('\n')}`;
  });
  return `Left out, since\n${reasons.join('\n')}`;
}

export function describeConfig(
  { root, remote, target }: RepositoryInfo,
  plan: Plan,
  offer?: ForgeOffer,
): string {
  const { jobs, setup, submodules, lfs, scopes, leftOut } = plan;
  const place = [
    ['  repo', `${sanitize(remote?.url ?? root)} ${colours.dim(remote ? `(${remote.name})` : '')}`],
    ['  target', target ?? "the remote's default branch"],
    ...(offer?.isTaken ? [['  forge', `${offer.entry.type}, ${offer.entry.repo}`]] : []),
  ];
  if (usesForgeChecks(offer)) return table([...place, ['  checks', sanitize(offer.checks.join(', '))]]);
  const downloads = [submodules && 'submodules', lfs && 'LFS files', setup?.preset].filter(Boolean);
  const rows = table([
    ...place,
    ...(downloads.length > 0 ? [['  setup', downloads.join(', ')]] : []),
    ['  scopes', { nx: 'Nx projects', workspaces: 'workspace packages', all: 'all' }[scopes ?? 'all']],
    ...jobs.map(({ name, summary, from, settings }) => [
      `  job ${onlyJobOf(plan) ? ONLY_JOB : name}`,
      `${brief(summary)} ${colours.dim(`(${settings.each ? 'in each scope, ' : ''}from ${sanitize(from)})`)}`,
    ]),
  ]);
  return leftOut.length > 0 ? `${rows}\n\n${describeLeftOut(leftOut)}` : rows;
}

function forgeNote(offer: ForgeOffer): string {
  const { entry, isTaken, checks, fixes } = offer;
  const name = entry.type === 'github' ? 'GitHub' : 'Gitea';
  const use = isTaken
    ? `Put a token for ${name} in ${entry.tokenEnv}, and run \`landq doctor\`.`
    : `The remote is on ${name}. To take its pull requests, run \`landq init --force --forge\`, or uncomment "forge".`;
  if (checks.length === 0 || usesForgeChecks(offer)) return use;
  return `${use} Its own checks can then decide builds${fixes.length > 0 ? `, once you ${fixes.join(', and ')}` : ''}.`;
}

export function notesOn({ remote, target }: RepositoryInfo, offer?: ForgeOffer): string[] {
  return [
    offer && sanitize(forgeNote(offer)),
    remote?.hadCredential &&
      `The URL of ${remote.name} holds a credential, which was left out. Give git a credential helper or an ssh key.`,
    !remote &&
      `There is no remote, so changes land in this repository. git takes no push to a branch that is checked out: stay off ${target ?? 'the target'}, or run \`git config receive.denyCurrentBranch updateInstead\`.`,
  ].filter((note) => typeof note === 'string');
}

/** `folder` leads from the present one to the top of the repository. */
export function nextSteps({ remote, target, branch }: RepositoryInfo, folder: string): string {
  const change = branch && branch !== target && /^\w[\w./-]*$/.test(branch) ? branch : 'BRANCH';
  const steps = [
    ['  landq up', colours.dim(`# ${folder ? `in ${folder}; ` : ''}it keeps running`)],
    [
      `  landq land ${change} --wait`,
      colours.dim(`# in another terminal${remote ? ', once the branch is pushed' : ''}`),
    ],
  ];
  return `Next:\n${table(steps)}`;
}
