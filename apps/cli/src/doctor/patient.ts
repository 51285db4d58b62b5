import type { QueueConfig } from '@landq/config';
import type { Forge } from '@landq/forges';
import type { Clone, Remote } from '@landq/git';

/** One queue as `doctor` reaches it: with no database, and a clone that is thrown away. */
export interface Patient {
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
