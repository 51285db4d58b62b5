import { resolve } from 'node:path';
import type { Config, QueueConfig } from '@landq/config';
import type { Database } from '@landq/database';
import { TransientFault } from '@landq/faults';
import { createQueues } from '@landq/storage';
import { SetupStore, type WorkArea } from '@landq/sandbox';
import { retiredQueues } from './config-in-force';
import { openQueueContext, type QueueContext } from './queue-context';
import type { Settings } from './settings';
import { workspaceHostFor } from './workspaces';

/** The contexts of a worker's queues. They are opened again whenever another config comes into force. */
export class QueueContexts {
  /** One for each queue in the config. The list is changed in place, so it is safe to keep. */
  readonly configured: QueueContext[] = [];
  /** One for each queue that has left the config. */
  readonly retired: QueueContext[] = [];
  private readonly setupStore: SetupStore;

  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly area: WorkArea,
  ) {
    this.setupStore = new SetupStore(
      resolve(settings.dataDir, 'setups'),
      settings.setupCacheMb * 1024 * 1024,
    );
  }

  readonly named = (queue: string): QueueContext => {
    const isIt = (known: QueueContext): boolean => known.queue === queue;
    const found = this.configured.find(isIt) ?? this.retired.find(isIt);
    if (!found) throw new TransientFault(`the queue ${queue} is not in this worker's config yet`);
    return found;
  };

  private readonly repositories: QueueContext['repositories'] = () =>
    this.configured.flatMap(({ config, forge }) =>
      config.forge ? { url: config.forge.url, repo: config.forge.repo, forge } : [],
    );

  async open(config: Config): Promise<void> {
    const { db, settings, area, setupStore } = this;
    await createQueues(db, Object.keys(config.queues));
    const retired = await retiredQueues(db, config, settings.configFile);

    const workspaces = workspaceHostFor(area, settings, config);
    const host = {
      db,
      cacheDir: resolve(settings.dataDir, 'clones'),
      workspaces,
      setupStore,
      repositories: this.repositories,
    };
    const open = ([name, queue]: [string, QueueConfig]): QueueContext => openQueueContext(name, queue, host);
    const replaced = [
      ...this.configured.splice(0, Infinity, ...Object.entries(config.queues).map(open)),
      ...this.retired.splice(0, Infinity, ...retired.map((entry) => ({ ...open(entry), retired: true }))),
    ];
    void Promise.allSettled(
      replaced.flatMap(({ analyser, checkouts }) => [analyser.close(), checkouts.clear()]),
    );
  }

  async close(): Promise<void> {
    await Promise.all([...this.configured, ...this.retired].map(({ analyser }) => analyser.close()));
  }
}
