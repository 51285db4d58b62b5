import {
  changedKeys,
  type Config,
  fingerprintOf,
  parseConfig,
  readConfigText,
  secretNames,
} from '@landq/config';
import { type Reload, type ReloadView, UserError } from '@landq/contracts';
import { waitUntil } from '@landq/faults';
import { whyNoSandbox } from '@landq/sandbox';
import { findConfigInForce, lockConfigInForce } from '@landq/storage';
import { type Context, describeChange, replaceConfig } from '@landq/worker';
import { voidedBy } from './preview';

const ADOPTION_MS = 5_000;

const changedMeanwhile = (): UserError =>
  new UserError(
    'wrong-state',
    'The file, or the config in force, has changed since it was checked. Nothing was changed. Reload again.',
  );

/** Refuses what would stop a worker from starting, although the file is well formed. */
async function requireUsable(before: Config, after: Config): Promise<void> {
  // Another worker may hold a secret that the gateway lacks, so only the new ones are checked.
  const missing = secretNames(after).find(
    (name) => !secretNames(before).includes(name) && !process.env[name]?.trim(),
  );
  if (missing)
    throw new UserError(
      'bad-config',
      `The config names the variable ${missing}, which landq was not started with. Set it, and restart landq instead.`,
    );
  const isStrict = ({ queues }: Config): boolean =>
    Object.values(queues).some(({ build, verify }) => [build.sandbox, verify?.sandbox].includes('strict'));
  const problem = isStrict(after) && !isStrict(before) && (await whyNoSandbox());
  if (problem) throw new UserError('bad-config', `"sandbox: strict" is set, but ${problem}.`);
}

/** Checks a config, and stores it as the version that every worker follows. */
export async function reload(context: Context, wanted: Reload, actor: string): Promise<ReloadView> {
  const { db, settings } = context;
  const text = wanted.text ?? readConfigText(settings.configFile);
  const after = parseConfig(text, settings.configFile);
  const stored = await findConfigInForce(db);
  const before = stored ? parseConfig(stored.text, settings.configFile) : context.config;
  await requireUsable(before, after);

  const digest = fingerprintOf([before, after]);
  if (wanted.digest !== undefined && wanted.digest !== digest) throw changedMeanwhile();
  const changes = changedKeys(before, after);
  const preview = {
    applied: false,
    version: stored?.version ?? 0,
    digest,
    changes,
    details: changes.map((key) => describeChange(before, after, key)),
    voids: await voidedBy(db, before, after),
  };
  if (wanted.dryRun || changes.length === 0) return preview;

  const version = await db.transaction(async (tx) => {
    if ((await lockConfigInForce(tx))?.version !== stored?.version) throw changedMeanwhile();
    const doer = { actor, reason: wanted.reason };
    return replaceConfig(tx, before, { text, config: after }, doer, 'reloaded the config');
  });
  // The caller's next call should meet the new config.
  await waitUntil(() => changedKeys(context.config, after).length === 0, ADOPTION_MS);
  return { ...preview, applied: true, version };
}
