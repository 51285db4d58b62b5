import { type Finding, ok, problem, warning } from '@landq/forges';
import { closest } from 'fastest-levenshtein';
import type { QueueAccess, Target } from './queue-access';
import { inWorkshop } from './workshop';

/** A job whose scope does not exist would never run. Under `paths`, the config itself refuses one. */
export async function checkJobScopes(access: QueueAccess, target: Target): Promise<Finding[]> {
  const { config } = access;
  const named = (['build', 'verify'] as const).flatMap((section) =>
    Object.entries(config[section]?.jobs ?? {}).flatMap(([name, { scopes = [] }]) =>
      scopes.map((scope) => ({ key: `${section}.jobs.${name}.scopes`, scope })),
    ),
  );
  if (named.length === 0 || (config.scopes !== 'workspaces' && config.scopes !== 'nx')) return [];

  const { tip } = target;
  const known = await inWorkshop(access, target, ({ analyser }) =>
    analyser.list({ target: tip, from: tip, to: tip }),
  );
  if (!known) {
    const message = `The scopes of ${target.branch} cannot be listed, so those that jobs name were not checked.`;
    return [warning('jobs', message, `Check that "scopes: ${config.scopes}" fits the repository.`)];
  }
  const problems = named
    .filter(({ scope }) => !known.includes(scope))
    .map(({ key, scope }) =>
      problem(
        'jobs',
        `${key} names "${scope}", which ${target.branch} does not have, so no change to it would run the job.`,
        `Name a scope that exists, such as ${closest(scope, known)}.`,
      ),
    );
  return problems.length > 0 ? problems : [ok('jobs', `${target.branch} has every scope that a job names.`)];
}
