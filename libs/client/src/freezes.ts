import type { QueueView } from '@landq/contracts';

/** The lowest priority that the freezes in force let land. It is infinite if none lands, and below any if all do. */
export const lowestPriorityThatLands = ({ freezes }: QueueView): number =>
  Math.max(...freezes.map(({ allowPriority }) => allowPriority ?? Infinity));
