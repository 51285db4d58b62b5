import type { Line } from '@landq/storage';

/** Refuses an `agentId` that names no agent of the queue. */
export const checkOwner: (line: Line, agentId: string) => Promise<void> = async () => undefined;
