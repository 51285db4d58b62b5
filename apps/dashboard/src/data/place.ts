import type { QueueClient } from '@landq/client';
import type { CallerView } from '@landq/contracts';
import { createContext, use } from 'react';

/** The queue that is on show, and who is looking. */
export interface Place {
  api: QueueClient;
  queue: string;
  caller: CallerView;
}

export const PlaceContext = createContext<Place | null>(null);
export const usePlace = (): Place => use(PlaceContext) as Place;
