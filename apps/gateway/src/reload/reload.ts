import { setTimeout as delay } from 'node:timers/promises';
import { type Config, parseConfig, readConfigText, secretNames } from '@landq/config';
import { CHANNELS, type Reload, type ReloadView, UserError } from '@landq/contracts';
import { notify } from '@landq/platform-publish';
import { recordAction } from '@landq/queue';
import { createQueues, findConfigInForce, hashOf, insertConfig, withQueueLockIn } from '@landq/storage';
import type { Context } from '@landq/worker';
import { whyNoSandbox } from '@landq/workspaces';
import { changedKeys, voidedBy } from './preview';

const KEYS_RECORDED = 20;
const ADOPTION_MS = 5_000;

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

  const digest = hashOf([before, after]);
  if (wanted.digest !== undefined && wanted.digest !== digest)
    throw new UserError(
      'wrong-state',
      'The file, or the config in force, has changed since it was checked. Nothing was changed. Reload again.',
    );
  const changes = changedKeys(before, after);
  const preview = {
    applied: false,
    version: stored?.version ?? 0,
    digest,
    changes,
    voids: await voidedBy(db, before, after),
  };
  if (wanted.dryRun || changes.length === 0) return preview;

  const queues = Object.keys({ ...before.queues, ...after.queues }).sort();
  await createQueues(db, queues);
  const version = await db.transaction(async (tx) => {
    for (const queue of queues) {
      const own = changes.filter(
        (key) => !key.startsWith('queues.') || `${key}.`.startsWith(`queues.${queue}.`),
      );
      if (own.length === 0) continue;
      const summary = `reloaded the config, which changed ${own.slice(0, KEYS_RECORDED).join(', ')}`;
      await withQueueLockIn(tx, queue, (locked) =>
        recordAction(locked, 'reload', { actor, reason: wanted.reason }, summary),
      );
    }
    notify(tx, CHANNELS.config, '');
    return insertConfig(tx, text, `a reload by ${actor}`);
  });
  // The caller's next call should meet the new config.
  for (
    const giveUpAt = Date.now() + ADOPTION_MS;
    changedKeys(context.config, after).length > 0 && Date.now() < giveUpAt;
  )
    await delay(50);
  return { ...preview, applied: true, version };
}
