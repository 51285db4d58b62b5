import { join } from 'node:path';
import { type QueueConfig, settingsOf } from '@landq/config';
import type { Database } from '@landq/database';
import { type Forge, gitUsesToken, openForge } from '@landq/forges';
import { Clone, Remote, type Signer } from '@landq/git';
import { type Analyser, createAnalyser } from '@landq/scopes';
import { findSignedCommit, storeSignedCommit } from '@landq/storage';
import {
  accessFor,
  Checkouts,
  publicUrl,
  Setups,
  type SetupStore,
  type WorkspaceHost,
} from '@landq/sandbox';

/** A queue's repository as one worker sees it. Everything that it keeps on disk is a cache. */
export interface Repository {
  queue: string;
  config: QueueConfig;
  /** The queue has left the config. What it stored can be read, and what it had in flight is ended. */
  retired?: boolean;
  /** The hash of the present build settings. */
  settings: string;
  db: Database;
  clone: Clone;
  remote: Remote;
  workspaces: WorkspaceHost;
  checkouts: Checkouts;
  setups: Setups;
  analyser: Analyser;
  signer?: Signer;
  /** It throws for a queue that has no forge. */
  forge(): Promise<Forge>;
}

export interface RepositoryHost {
  db: Database;
  /** A folder that outlives the process. */
  cacheDir: string;
  workspaces: WorkspaceHost;
  setupStore: SetupStore;
}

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

export function openRepository(queue: string, config: QueueConfig, host: RepositoryHost): Repository {
  const { db, workspaces } = host;
  const clone = new Clone(join(host.cacheDir, `${queue}.git`));
  const checkouts = new Checkouts(workspaces, clone, publicUrl(config.repo));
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
    workspaces,
    checkouts,
    setups: new Setups(host.setupStore, queue),
    analyser: createAnalyser(config.scopes, {
      clone,
      checkouts,
      access: accessFor(workspaces, config.build, { isTrusted: true }),
    }),
    signer: config.sign && storedSigner(db, queue, config.sign),
    forge,
  };
}
