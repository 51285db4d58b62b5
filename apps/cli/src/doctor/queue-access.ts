import type { Config, QueueConfig } from '@landq/config';
import type { Forge } from '@landq/forges';
import type { Clone, Remote } from '@landq/git';
import type { Settings } from '@landq/worker';

/** What `doctor` needs to check one queue. It uses no database, and its clone is temporary. */
export interface QueueAccess {
  queue: string;
  config: QueueConfig;
  clone: Clone;
  remote: Remote;
  forge?: Forge;
  /** What a sandbox on this machine is made from. */
  host: { settings: Settings; config: Config };
}

export interface Target {
  branch: string;
  tip: string;
}
