import type { QueueClient } from '@landq/client';
import type { CallerView } from '@landq/contracts';
import { createContext, use } from 'react';

/** The queue that the page shows, and the user who is signed in. */
export interface CurrentQueue {
  api: QueueClient;
  queue: string;
  caller: CallerView;
}

export const CurrentQueueContext = createContext<CurrentQueue | null>(null);
export const useCurrentQueue = (): CurrentQueue => use(CurrentQueueContext) as CurrentQueue;
