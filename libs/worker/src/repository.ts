import { join } from 'node:path';
import type { QueueConfig } from '@landq/config';
import type { Database } from '@landq/database';
import { type Forge, gitUsesToken, openForge } from '@landq/forges';
import { Checkouts, Clone, Remote, type Signer } from '@landq/git';
import { type Analyser, createAnalyser } from '@landq/scopes';
import { findSignedCommit, hashOf, storeSignedCommit } from '@landq/storage';

/** A queue's repository as one worker sees it. Everything that it keeps on disk is a cache. */
export interface Repository {
  queue: string;
  config: QueueConfig;
  /** The hash of the present build settings. */
  settings: string;
  db: Database;
  clone: Clone;
  remote: Remote;
  checkouts: Checkouts;
  analyser: Analyser;
  signer?: Signer;
  /** It throws for a queue that has no forge. */
  forge(): Promise<Forge>;
  /** The environment for the repository's own commands, free of landq's secrets. */
  env: NodeJS.ProcessEnv;
}

export interface Host {
  db: Database;
  /** A folder that outlives the process. */
  cacheDir: string;
  /** A folder that is removed when the process ends. */
  scratchDir: string;
  env: NodeJS.ProcessEnv;
}

/** Hashes what a build's result depends on besides its tree. Results under other settings do not count. */
export const settingsOf = ({ build, scopes }: QueueConfig): string => hashOf([build, scopes]);

function storedSigner(db: Database, queue: string, sign: NonNullable<QueueConfig['sign']>): Signer {
  return {
    ...sign,
    recall: (unsigned) => findSignedCommit(db, queue, unsigned),
    keep: (unsigned, signed) => storeSignedCommit(db, queue, unsigned, signed),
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
