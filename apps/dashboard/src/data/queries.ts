import { allOf, type QueueClient } from '@landq/client';
import type { BuildView, QueueView, RequestView, StatsView, StatsWindow } from '@landq/contracts';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useCurrentQueue } from './current-queue';
import { liveKey } from './live';

export const FINAL_STATUSES = 'landed,rejected,cancelled,error';

/** Runs a query that is repeated whenever the queue changes. */
export function useLiveQuery<Data>(
  key: unknown[],
  read: (api: QueueClient) => Promise<Data>,
): UseQueryResult<Data> {
  const { api, queue } = useCurrentQueue();
  return useQuery({ queryKey: liveKey(queue, ...key), queryFn: () => read(api) });
}

export const useQueue = (): UseQueryResult<QueueView> => useLiveQuery(['queue'], (api) => api.read());

/** Returns the requests in flight, with the front of the line first. */
export const useInFlight = (): UseQueryResult<RequestView[]> =>
  useLiveQuery(['in flight'], async (api) =>
    (await allOf((page) => api.requests({ ...page, status: 'accepted,speculating,landing' }))).reverse(),
  );

export const useActiveBuilds = (): UseQueryResult<BuildView[]> =>
  useLiveQuery(['slots'], async (api) =>
    (await allOf((page) => api.builds({ ...page, status: 'queued,running,stopping' }))).reverse(),
  );

export function useStats(window: StatsWindow): UseQueryResult<StatsView> {
  const { api, queue } = useCurrentQueue();
  return useQuery({
    queryKey: ['stats', queue, window],
    queryFn: () => api.stats(window),
    refetchInterval: window.period?.endsWith('h') ? 5_000 : 60_000,
  });
}
