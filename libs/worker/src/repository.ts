import { join } from 'node:path';
import type { QueueConfig } from '@landq/config';
import type { Database } from '@landq/database';
import { type Forge, gitUsesToken, openForge } from '@landq/forges';
import { Checkouts, Clone, Remote, type Signer } from '@landq/git';
import { type Analyser, createAnalyser } from '@landq/scopes';
import { settingsOf } from '@landq/storage';

/** A queue's repository as one host reaches it. All that it keeps on disk is a cache. */
export interface Repository {
  queue: string;
  config: QueueConfig;
  /** The present build settings. */
  settings: string;
  db: Database;
  clone: Clone;
  remote: Remote;
  checkouts: Checkouts;
  analyser: Analyser;
  signer?: Signer;
  /** Only for a queue that has one. */
  forge(): Promise<Forge>;
  /** The environment for the repository's own commands, free of landq's secrets. */
  env: NodeJS.ProcessEnv;
}

export interface Host {
  db: Database;
  /** Outlives the process. */
  cacheDir: string;
  /** The process's own, removed when it ends. */
  scratchDir: string;
  env: NodeJS.ProcessEnv;
}

function storedSigner(db: Database, queue: string, sign: NonNullable<QueueConfig['sign']>): Signer {
  async function recall(unsigned: string): Promise<string | undefined> {
    const [row] = await db.rows<{ object: string }>(
      'SELECT object FROM signed_commits WHERE queue = ? AND unsigned_sha = ?',
      [queue, unsigned],
    );
    return row?.object;
  }
  return {
    ...sign,
    recall,
    async keep(unsigned, signed) {
      await db.insertOnce('INSERT INTO signed_commits (queue, unsigned_sha, object, created_at) VALUES (?)', [
        [queue, unsigned, signed, Date.now()],
      ]);
      return (await recall(unsigned)) ?? signed;
    },
  };
}

function lazyForge({ forge, remoteTimeout }: QueueConfig): Repository['forge'] {
  let opened: Promise<Forge> | undefined;
  return () => {
    if (!forge) throw new Error('the queue has no forge');
    return (opened ??= openForge(forge, process.env, remoteTimeout));
  };
}

export function openRepository(queue: string, config: QueueConfig, host: Host): Repository {
  const { db, env } = host;
  const clone = new Clone(join(host.cacheDir, `${queue}.git`));
  const workDir = join(host.scratchDir, queue);
  const forge = lazyForge(config);
  const authorization =
    config.forge && gitUsesToken(config.repo) ? async () => (await forge()).gitAuthorization() : undefined;
  return {
    queue,
    config,
    settings: settingsOf(config),
    db,
    clone,
    remote: new Remote(config.repo, clone, { timeoutMs: config.remoteTimeout, authorization }),
    checkouts: new Checkouts(clone, workDir),
    analyser: createAnalyser(config.scopes, { clone, workDir: join(workDir, 'scopes'), env }),
    signer: config.sign && storedSigner(db, queue, config.sign),
    forge,
    env,
  };
}

export async function closeRepository({ checkouts, analyser }: Repository): Promise<void> {
  await Promise.all([checkouts.settle(), analyser.close()]);
}
