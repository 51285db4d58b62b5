import { messageOf } from '@landq/faults';
import {
  credentialOf,
  type Finding,
  inspectForge,
  ok,
  problem,
  readSecret,
  readTerms,
  warning,
  webhookPath,
  webhookSecretOf,
} from '@landq/forges';
import { findPusher } from './pusher';
import type { QueueAccess, Target } from './queue-access';

export function checkSecrets({ config: { forge } }: QueueAccess): Finding[] {
  if (!forge) return [];
  return [credentialOf(forge), webhookSecretOf(forge) ?? []].flat().flatMap((secret) => {
    try {
      readSecret(secret, process.env);
      return [];
    } catch (error) {
      const fix = `${secret.isFile ? 'Put' : 'Export'} ${secret.name} wherever landq runs.`;
      return problem('secrets', `${messageOf(error).replace(/^the/, 'The')}.`, fix);
    }
  });
}

export async function checkForge(
  { queue, config, forge }: QueueAccess,
  { branch }: Target,
): Promise<Finding[]> {
  if (!forge || !config.forge) return [];
  const terms = await readTerms(forge, { ...config, forge: config.forge }, branch);
  return inspectForge(terms, queue, config, await findPusher(config, await forge.login()));
}

/** The probe's branch takes any signature, so the forge is asked what the target would make of it. */
export async function checkSignature(
  { config, forge }: QueueAccess,
  { branch }: Target,
  sha: string,
): Promise<Finding[]> {
  if (!forge || !config.sign || !(await forge.rules(branch)).signedOnly || (await forge.isVerified(sha)))
    return [];
  return [
    problem(
      'signing',
      `${branch} takes only signed commits, and the forge does not trust landq's signature.`,
      `Add the key in "sign" as a signing key to the account that has the address ${config.committer.email}.`,
    ),
  ];
}

export async function checkWebhooks({ queue, config, forge }: QueueAccess): Promise<Finding[]> {
  if (!forge || !config.forge) return [];
  const secret = webhookSecretOf(config.forge);
  if (!secret) return [ok('webhooks', 'None is configured, so landq polls.')];
  const path = webhookPath(queue);
  const fix = `Send JSON to landq's address at ${path}, with the secret in ${secret.name}.`;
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
