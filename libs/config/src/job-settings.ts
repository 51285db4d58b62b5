import type { JobRule } from '@landq/planner';
import type { CiConfig, JobEntry } from './ci';
import { fingerprintOf, scopeSettingsOf, settingsOf } from './compare';
import { kubernetesOf } from './kubernetes';
import type { QueueConfig } from './schema';

/** All the settings of one job: those of its section, with its own on top. */
export interface JobConfig extends Omit<CiConfig, 'jobs'> {
  /** It is absent for a section's own `command`, `checks` or `external`, which is its only job. */
  rule?: JobRule;
  /** The hash of what a result depends on besides its content. Results under other settings do not count. */
  settings: string;
}

const ruleOf = (name: string, { each, scopes, shards, needs }: JobEntry): JobRule => ({
  name,
  ...(each ? { reads: 'each-scope', only: scopes } : { reads: scopes ?? 'tree' }),
  shards,
  needs,
});

/** The rules of a section's `jobs`, if it has that key. */
export const rulesOf = ({ jobs }: CiConfig): JobRule[] | undefined =>
  jobs && Object.entries(jobs).map(([name, entry]) => ruleOf(name, entry));

function listedJobs({ jobs = {}, ...section }: CiConfig, config: QueueConfig): JobConfig[] {
  const { timeout, startTimeout, retries } = section;
  return Object.entries(jobs).map(([name, entry]) => {
    const { needs, each, scopes, shards, ...own } = entry;
    const ci = own.command
      ? { ...section, ...own, env: { ...section.env, ...own.env }, ...kubernetesOf(section, own) }
      : { timeout, startTimeout, retries, ...own };
    // `needs` is left out, since the order of jobs does not change what one of them tests.
    const settings = fingerprintOf([ci, each ?? scopes, shards, scopeSettingsOf(config)]);
    return { ...ci, rule: ruleOf(name, { needs, each, scopes, shards }), settings };
  });
}

export const buildJobsOf = (config: QueueConfig): JobConfig[] =>
  config.build.jobs ? listedJobs(config.build, config) : [{ ...config.build, settings: settingsOf(config) }];

export function verifyJobsOf(config: QueueConfig): JobConfig[] {
  const { verify } = config;
  if (!verify) return [];
  return verify.jobs ? listedJobs(verify, config) : [{ ...verify, settings: fingerprintOf(verify) }];
}

/** Returns the settings of a stored job, unless the config no longer has such a job. */
export function configOfJob(
  configs: JobConfig[],
  { name, scope, shard }: { name: string | null; scope: string | null; shard: number | null },
): JobConfig | undefined {
  return configs.find(
    ({ rule }) =>
      (rule?.name ?? null) === name &&
      (rule?.reads === 'each-scope') === (scope !== null) &&
      (shard === null ? !rule?.shards : shard <= (rule?.shards ?? 0)),
  );
}

/** Every shell command of a job. */
export const commandsOf = ({ setup, command, rerun }: JobConfig): string[] =>
  [setup?.command, setup?.finish, command, rerun].filter((line) => line !== undefined);

/** The names and patterns of the checks that decide these jobs. */
export const checkNamesOf = (jobs: JobConfig[]): string[] => jobs.flatMap(({ checks = [] }) => checks);
