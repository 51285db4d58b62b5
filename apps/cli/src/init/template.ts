import { QueueName } from '@landq/contracts';
import { stringify } from 'yaml';
import type { ForgeEntry } from './forge';
import type { RepositoryInfo } from './inspect';
import type { Job } from './jobs/jobs';
import type { Plan } from './plan';
import type { WorkflowsAsCi } from './workflows/as-ci';

export const SCHEMA_FILE = 'landq.schema.json';

/** The forge that the remote is on. Unless it is taken, it is written as a comment. */
export interface ForgeOffer extends WorkflowsAsCi {
  entry: ForgeEntry;
  isTaken: boolean;
}

export const usesForgeChecks = (offer?: ForgeOffer): offer is ForgeOffer =>
  offer !== undefined && offer.isTaken && offer.checks.length > 0 && offer.fixes.length === 0;

export const queueNameFor = (target = ''): string =>
  QueueName.safeParse(target.toLowerCase().replaceAll('/', '-')).data ?? 'main';

const yaml = (value: object): string => stringify(value, { lineWidth: 0, singleQuote: true }).trimEnd();
const prefixed = (prefix: string, text: string): string => text.replace(/^(?=.)/gm, prefix);
const comment = (text: string): string => prefixed('# ', text.replace(/[^\P{Cc}\n]/gu, ' '));
const lines = (...parts: (string | false | undefined)[]): string =>
  parts.filter((part) => typeof part === 'string').join('\n');
const section = (key: string, text: string): string =>
  `${yaml({ [key]: 0 }).slice(0, -2)}\n${prefixed('  ', text)}`;

const jobText = ({ from, settings }: Job): string => lines(comment(`From ${from}.`), yaml(settings));

/** The job to write as the build's own `command`. With scopes, only `jobs` can say that one reads the whole tree. */
export const onlyJobOf = ({ jobs: [first, ...others], scopes }: Plan): Job | undefined =>
  others.length === 0 && (!scopes || first?.from === '--command') ? first : undefined;

function commandsText(plan: Plan): string {
  const { jobs, setup, submodules, lfs, env } = plan;
  const only = onlyJobOf(plan);
  return lines(
    setup &&
      '# Downloads packages once for each lockfile. Install scripts run in every build, as in a fresh clone.',
    setup && yaml({ setup }),
    submodules && 'submodules: true',
    lfs && 'lfs: true',
    '# A command runs through sh in a fresh clone of what would land. Exit 0 passes.',
    jobs.some(({ settings }) => settings.command.includes('grep -qF')) &&
      '# One that begins with a grep of package.json adds to a script while that is unedited, and else runs it as it is.',
    only ? jobText(only) : section('jobs', lines(...jobs.map((job) => section(job.name, jobText(job))))),
    "# A command gets no other variables of yours, and sees neither your home nor this machine's loopback.",
    Object.keys(env).length > 0 ? yaml({ env }) : '# env: { MODE: test, DB_URL: { fromEnv: TEST_DB_URL } }',
    '# readable: [~/.m2/settings.xml]',
    '# hostPorts: [5432]',
  );
}

const REUSE_TEXT = `
# The workflows do the same on a pull request, so its passes count where it tested the tree that would land.
reusePullChecks: true`;

const checksText = ({ checks, testsAlike }: ForgeOffer): string =>
  yaml({ checks }) + (testsAlike ? REUSE_TEXT : '');

function forgeText(offer: ForgeOffer): string {
  const { entry, isTaken, checks, fixes } = offer;
  const first = fixes.length > 0 ? `, once you ${fixes.join(', and ')}` : '';
  return lines(
    `# Takes pull requests, with the token in ${entry.tokenEnv}.${isTaken ? '' : ' `landq init --force --forge` turns this on.'}`,
    isTaken ? yaml({ forge: entry }) : comment(yaml({ forge: entry })),
    checks.length > 0 &&
      !usesForgeChecks(offer) &&
      comment(
        lines(
          `The forge's own checks can then take the place of the build above${first}.`,
          section('build', checksText(offer)),
        ),
      ),
    '',
  );
}

function scopesText({ scopes, ignore }: Plan): string {
  if (!scopes)
    return `# With "all", each change is built on top of those ahead of it. Name the parts that can be tested
# alone, and unrelated changes go side by side; a build finds its parts in $LANDQ_SCOPES.
scopes: all
# scopes: { paths: { web: ['apps/web/**', 'libs/ui/**'], api: ['apps/api/**'] } }`;
  return lines(
    `# A job with "each: scope" runs only for the ${scopes === 'nx' ? 'Nx projects' : 'packages'} that a change affects. Others read the whole tree.`,
    `scopes: ${scopes}`,
    ignore.length > 0 && `# These files affect no scope, since no build reads them.\n${yaml({ ignore })}`,
  );
}

export function configText(
  { remote, target }: Pick<RepositoryInfo, 'remote' | 'target'>,
  plan: Plan,
  offer?: ForgeOffer,
): string {
  const isOnForge = usesForgeChecks(offer);
  const build = lines(
    isOnForge
      ? `# These must pass on the branch that landq pushes for each build.\n${checksText(offer)}`
      : commandsText(plan),
    'timeout: 30m',
    '# How often a failed job is repeated before its failure counts.',
    'retries: 0',
  );
  const queue = lines(
    '# A git URL, or a path from this file. landq fetches and pushes as the user who runs it.',
    yaml({ repo: remote?.url ?? '.' }),
    "# The branch that changes land on; without this key, the remote's default branch.",
    target ? yaml({ target }) : '# target: main',
    '# squash, rebase or merge',
    'strategy: squash',
    '# How many jobs may run at once.',
    'buildBudget: 4',
    '',
    section('build', build),
    '',
    // The forge's checks read the whole tree.
    scopesText(isOnForge ? { ...plan, scopes: undefined } : plan),
    '',
    offer && forgeText(offer),
    '# Slower checks that run on the target after landing, and keep track of its last green commit.',
    '# verify:',
    '#   command: ./slow-tests.sh',
  );
  const queues = lines(
    '# A queue is one repository and one target branch. Its requests are named after it.',
    section(queueNameFor(target), queue),
  );
  return `# yaml-language-server: $schema=./${SCHEMA_FILE}\n${section('queues', queues)}\n`;
}
