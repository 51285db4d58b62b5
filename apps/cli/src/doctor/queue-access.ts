import type { QueueConfig } from '@landq/config';
import type { Forge } from '@landq/forges';
import type { Clone, Remote } from '@landq/git';

/** What `doctor` needs to check one queue. It uses no database, and its clone is temporary. */
export interface QueueAccess {
  queue: string;
  config: QueueConfig;
  clone: Clone;
  remote: Remote;
  forge?: Forge;
}

export interface Target {
  branch: string;
  tip: string;
}
