import { join } from 'node:path';
import type { QueueConfig } from '@landq/config';
import type { Database } from '@landq/database';
import { type Forge, gitUsesToken, openForge, type Repository } from '@landq/forges';
import { Clone, Remote, type Signer } from '@landq/git';
import { type Analyser, createAnalyser } from '@landq/scopes';
import { findSignedCommit, storeSignedCommit } from '@landq/storage';
import { accessFor, Checkouts, publicUrl, Setups, type SetupStore, type WorkspaceHost } from '@landq/sandbox';
import pLimit, { type Limit } from 'p-limit';

/**
 * What a process remembers of a queue until another config comes into force. Each replica has its own, and a restart
 * loses it. A field whose type belongs to a higher layer is declared in the file that uses it.
 */
export interface QueueMemory {
  /** When the remote was last polled. */
  remoteReadAt?: number;
}

/** All that a worker needs to act on one queue. Everything that it keeps on disk is a cache. */
export interface QueueContext {
  queue: string;
  config: QueueConfig;
  /** The queue has left the config. What it stored can be read, and what it had in flight is ended. */
  retired?: boolean;
  db: Database;
  clone: Clone;
  remote: Remote;
  workspaces: WorkspaceHost;
  checkouts: Checkouts;
  setups: Setups;
  analyser: Analyser;
  signer?: Signer;
  /** A burst of submissions waits here. On the queue's row lock it would hold every connection that the workers need. */
  submissions: Limit;
  memory: QueueMemory;
  /** It throws for a queue that has no forge. */
  forge(): Promise<Forge>;
  /** The repositories of all the queues that have a forge. */
  repositories(): Repository[];
}

export interface SharedByQueues {
  db: Database;
  /** A folder that outlives the process. */
  cacheDir: string;
  workspaces: WorkspaceHost;
  setupStore: SetupStore;
  repositories: QueueContext['repositories'];
}

function storedSigner(db: Database, queue: string, sign: NonNullable<QueueConfig['sign']>): Signer {
  return {
    ...sign,
    recall: (unsigned) => findSignedCommit(db, queue, unsigned),
    keep: (unsigned, signed) => storeSignedCommit(db, queue, unsigned, signed),
  };
}

function lazyForge({ forge, remoteTimeout }: QueueConfig): QueueContext['forge'] {
  let opened: Promise<Forge> | undefined;
  return () => {
    if (!forge) throw new Error('the queue has no forge');
    return (opened ??= openForge(forge, process.env, remoteTimeout));
  };
}

export function openQueueContext(queue: string, config: QueueConfig, host: SharedByQueues): QueueContext {
  const { db, workspaces } = host;
  const clone = new Clone(join(host.cacheDir, `${queue}.git`));
  const forge = lazyForge(config);
  const authorization =
    config.forge && gitUsesToken(config.repo) ? async () => (await forge()).gitAuthorization() : undefined;
  const remote = new Remote(config.repo, clone, { timeoutMs: config.remoteTimeout, authorization });
  const checkouts = new Checkouts(workspaces, clone, publicUrl(config.repo), remote);
  return {
    queue,
    config,
    db,
    clone,
    remote,
    workspaces,
    checkouts,
    setups: new Setups(host.setupStore, queue),
    analyser: createAnalyser(config.scopes, {
      ignore: config.ignore,
      clone,
      checkouts,
      access: accessFor(workspaces, config.build, { isTrusted: true }),
    }),
    signer: config.sign && storedSigner(db, queue, config.sign),
    submissions: pLimit(1),
    memory: {},
    forge,
    repositories: host.repositories,
  };
}
