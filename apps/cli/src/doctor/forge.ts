import { demandsOf, type Finding, ok, problem, readTerms, warning, webhookPath } from '@landq/forges';
import { someRunner } from '@landq/runs';
import type { QueueAccess, Target } from './queue-access';

export function checkSecrets({ config: { forge } }: QueueAccess): Finding[] {
  return [forge?.tokenEnv, forge?.app?.privateKeyEnv, forge?.webhookSecretEnv].flatMap((name) =>
    name && !process.env[name]?.trim()
      ? [problem('secrets', `${name} is not set.`, `Export ${name} wherever landq runs.`)]
      : [],
  );
}

export async function checkForge(
  { queue, config, forge }: QueueAccess,
  { branch }: Target,
): Promise<Finding[]> {
  if (!forge || !config.forge) return [];
  const findings = await forge.diagnose({
    target: branch,
    candidateBranch: `landq/${queue}/1`,
    signs: config.sign !== undefined,
    makesMerges: config.strategy === 'merge',
    readsChecks: [config.build, config.verify].some((ci) => someRunner(ci, 'usesForge')),
    hasScopes: config.scopes !== 'all',
    takesWebhooks: config.forge.webhookSecretEnv !== undefined,
  });
  const { rules } = await readTerms(forge, { ...config, forge: config.forge }, branch);
  return [
    ...findings,
    ...rules.obstacles.map(({ what, fix }) => problem('rules', `No request can land, since ${what}.`, fix)),
    ok(
      'rules',
      `To enter, a pull request needs: ${demandsOf(rules).join(', ') || 'no approvals and no checks'}.`,
    ),
  ];
}

export async function checkWebhooks({ queue, config, forge }: QueueAccess): Promise<Finding[]> {
  if (!forge) return [];
  if (!config.forge?.webhookSecretEnv) return [ok('webhooks', 'None is configured, so landq polls.')];
  const path = webhookPath(queue);
  const fix = `Send JSON to landq's address at ${path}, with the secret in ${config.forge.webhookSecretEnv}.`;
  const hooks = await forge.webhooks();
  if (!hooks) return [warning('webhooks', 'landq may not list the webhooks, so they were not checked.', fix)];

  const hook = hooks.find(({ url }) => url.endsWith(path));
  if (!hook) return [warning('webhooks', 'No webhook points at landq, so it only polls.', fix)];
  if (!hook.active) return [warning('webhooks', 'The webhook is turned off.', 'Make it active.')];
  if (!hook.json)
    return [
      warning('webhooks', 'The webhook does not send JSON.', 'Set its content type to application/json.'),
    ];
  if (hook.lacks.length > 0)
    return [warning('webhooks', 'The webhook leaves events out.', `Add ${hook.lacks.join(', ')}.`)];
  return [ok('webhooks', 'A webhook points at landq.')];
}
