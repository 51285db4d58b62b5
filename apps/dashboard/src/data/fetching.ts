import pLimit from 'p-limit';

const READ_MS = 12_000;
const SLOW_CALL_MS = 60_000;

/** A browser opens only six connections to a host. Reads that hang must leave some for the stream and the health check. */
const inTurn = pLimit(3);

/** A `fetch` that gives up on a landq that hangs, and says what is then known. */
export function fetchWithLimits(url: string, init: RequestInit): Promise<Response> {
  if (init.signal) return fetch(url, init);
  const isRead = init.method === 'GET';
  const attempt = (): Promise<Response> =>
    fetch(url, {
      ...init,
      signal: AbortSignal.timeout(isRead && !url.includes('/replay') ? READ_MS : SLOW_CALL_MS),
    }).catch((error: Error) => {
      const cause = error.name === 'TimeoutError' ? 'it took too long' : 'there is no connection';
      throw new Error(isRead ? cause : `${cause}, so this may or may not have been done`);
    });
  return isRead ? inTurn(attempt) : attempt();
}
