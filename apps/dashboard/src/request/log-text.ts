import type { QueueClient } from '@landq/client';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useCurrentQueue } from '../data/current-queue';
import { saveFile } from '../save-file';

const TAIL_LENGTH = 200_000;
const POLL_MS = 500;
// eslint-disable-next-line no-control-regex
const TERMINAL_CODES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;

export interface LogOwner {
  kind: 'build' | 'validation' | 'job';
  id: number;
}

const pathOf = ({ kind, id }: LogOwner): string => `/${kind}s/${id}`;

interface Tail {
  text: string;
  nextOffset: number;
  /** This is true if the log has more text before `text`. */
  isTruncated: boolean;
  finished: boolean;
}

/** Removes escape codes, and keeps only the last state of a line that was redrawn, as a terminal would. */
export const asPlainText = (text: string): string =>
  text
    .replace(TERMINAL_CODES, '')
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n');

export function useLogTail(owner: LogOwner): UseQueryResult<Tail> {
  const path = pathOf(owner);
  const { api, queue } = useCurrentQueue();
  return useQuery<Tail>({
    queryKey: ['log', queue, path],
    refetchInterval: ({ state }) => !state.data?.finished && POLL_MS,
    async queryFn({ client, queryKey }): Promise<Tail> {
      const known = client.getQueryData<Tail>(queryKey);
      const part = await api.logOf(path, known?.nextOffset ?? -TAIL_LENGTH);
      // If the build writes faster than the page reads, skip ahead to the end of the log.
      const isBehind = known && part.text.length >= TAIL_LENGTH;
      const { text, offset, nextOffset, finished } = isBehind ? await api.logOf(path, -TAIL_LENGTH) : part;
      const isContiguous = known?.nextOffset === offset;
      const all = isContiguous ? known.text + text : text;
      const isTruncated = all.length > TAIL_LENGTH || (isContiguous ? known.isTruncated : offset > 0);
      return { text: all.slice(-TAIL_LENGTH), nextOffset, isTruncated, finished };
    },
  });
}

export async function downloadLog(api: QueueClient, owner: LogOwner): Promise<void> {
  const path = pathOf(owner);
  const { nextOffset: end } = await api.logOf(path, -1);
  const parts: string[] = [];
  for (let part = await api.logOf(path); part.text; part = await api.logOf(path, part.nextOffset)) {
    parts.push(part.text);
    if (part.nextOffset >= end) break;
  }
  saveFile(`${api.queue}-${owner.kind}-${owner.id}.log`, new Blob(parts, { type: 'text/plain' }));
}
