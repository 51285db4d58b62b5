import type { VerdictView, VerifyView } from '@landq/contracts';
import type { UseQueryResult } from '@tanstack/react-query';
import { useLiveQuery } from '../data/queries';

export type Health = VerifyView & { latest?: VerdictView };

export const useHealth = (): UseQueryResult<Health> =>
  useLiveQuery(['health'], async (api): Promise<Health> => {
    const state = await api.call<VerifyView>('/verify');
    return state.enabled ? { ...state, latest: (await api.verdicts({ limit: 1 })).items[0] } : state;
  });
