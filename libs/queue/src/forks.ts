import type { PinnedChange } from '@landq/storage';

/** Whether a request or a try holds a change from a fork. */
export const isFromFork = ({ changes }: { changes: PinnedChange[] }): boolean =>
  changes.some(({ pull }) => pull?.fork);
