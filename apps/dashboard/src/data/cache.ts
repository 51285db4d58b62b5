import { ApiError } from '@landq/client';
import { QueryCache, QueryClient } from '@tanstack/react-query';
import { endSession } from './session';

export function endSessionIfRefused(error: unknown): void {
  if (!(error instanceof ApiError && error.status === 401)) return;
  endSession(
    error.message.includes('token')
      ? 'Your session has ended.'
      : `Your session has ended. ${error.message.replace('The session has ended. ', '')}`,
  );
  cache.clear();
}

export const cache = new QueryClient({
  queryCache: new QueryCache({ onError: endSessionIfRefused }),
  defaultOptions: {
    // A failed read is not retried, because the next refresh repeats it. The browser's offline state is
    // ignored, because landq may be on the same machine.
    queries: { retry: false, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});
