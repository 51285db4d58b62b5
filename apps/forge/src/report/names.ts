import { requestId } from '@landq/contracts';
import { findRequests } from '@landq/storage';
import type { QueueContext } from '@landq/worker';

/** The names that readers of a pull request know these requests by: `#12`, or else the request's ID. */
export async function namesOf({ db, queue }: QueueContext, numbers: number[]): Promise<Map<number, string>> {
  const names = new Map(numbers.map((n) => [n, requestId(queue, n)]));
  for (const { n, changes } of await findRequests(db, queue, numbers)) {
    const pulls = changes.flatMap(({ pull }) => (pull ? `#${pull.number}` : []));
    if (pulls.length > 0) names.set(n, pulls.join(' + '));
  }
  return names;
}

/** Replaces `main/3` by `#12` in a message's first line. The other lines are quoted from tests or a log. */
export async function withPullNumbers(queueContext: QueueContext, message: string): Promise<string> {
  const [first = '', ...rest] = message.split('\n');
  // Text in quotes, such as a test's name, is matched only to be left as it is.
  const ids = /"(?:[^"\\]|\\.)*"|(?<![\w/.-])([\w.-]+)\/(\d{1,9})(?![\w/])/g;
  const numbers = [...first.matchAll(ids)].flatMap(([, queue, n]) =>
    queue === queueContext.queue ? Number(n) : [],
  );
  const names = await namesOf(queueContext, numbers);
  const named = first.replace(
    ids,
    (text, queue, n) => (queue === queueContext.queue && names.get(Number(n))) || text,
  );
  return [named, ...rest].join('\n');
}
