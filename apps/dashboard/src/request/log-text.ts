import type { QueueClient } from '@landq/client';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { usePlace } from '../data/place';

const TAIL = 200_000;
const POLL_MS = 500;
// eslint-disable-next-line no-control-regex
const TERMINAL_CODES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;

interface Tail {
  text: string;
  nextOffset: number;
  /** There is more before `text`. */
  isCut: boolean;
  finished: boolean;
}

/** As a terminal would leave it: no codes, and of a line that redrew itself only the last state. */
export const asPlainText = (text: string): string =>
  text
    .replace(TERMINAL_CODES, '')
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');

export function useLogTail(build: number): UseQueryResult<Tail> {
  const { api, queue } = usePlace();
  return useQuery<Tail>({
    queryKey: ['log', queue, build],
    refetchInterval: ({ state }) => !state.data?.finished && POLL_MS,
    async queryFn({ client, queryKey }): Promise<Tail> {
      const known = client.getQueryData<Tail>(queryKey);
      const part = await api.log(build, known?.nextOffset ?? -TAIL);
      // A build that writes faster than this reads is followed at its end.
      const isBehind = known && part.text.length >= TAIL;
      const { text, offset, nextOffset, finished } = isBehind ? await api.log(build, -TAIL) : part;
      const joins = known?.nextOffset === offset;
      const all = joins ? known.text + text : text;
      const isCut = all.length > TAIL || (joins ? known.isCut : offset > 0);
      return { text: all.slice(-TAIL), nextOffset, isCut, finished };
    },
  });
}

export async function downloadLog(api: QueueClient, build: number): Promise<void> {
  const { nextOffset: end } = await api.log(build, -1);
  const parts: string[] = [];
  for (let part = await api.log(build); part.text; part = await api.log(build, part.nextOffset)) {
    parts.push(part.text);
    if (part.nextOffset >= end) break;
  }
  const href = URL.createObjectURL(new Blob(parts, { type: 'text/plain' }));
  Object.assign(document.createElement('a'), { href, download: `${api.queue}-build-${build}.log` }).click();
  URL.revokeObjectURL(href);
}
