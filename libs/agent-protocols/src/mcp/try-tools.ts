import type { TryView } from '@landq/contracts';
import { z } from 'zod';
import type { AddTool, Call } from './add-tool';
import type { Backend } from './backend';
import { refOf } from './landing-tools';
import { follow, WaitSeconds } from './waiting';

export function addTryTools(add: AddTool, backend: Backend): void {
  const what = "with the queue's CI, and land nothing. A pass counts if you then land the same commit.";
  const ref = refOf(backend);
  const { withToken } = backend;
  if (!withToken) {
    const description = `Build a commit of your clone ${what} Then end your turn: the result comes as a message.`;
    add('try', description, { ref }, (input) => backend.submitTry(input.ref));
    return;
  }

  const followTry = (first: TryView, waitSeconds: number, call: Call): Promise<TryView> =>
    follow(
      {
        first,
        read: () => withToken.try(first.id),
        progressOf: ({ id, endedAt, message }) => (endedAt ? null : `Try ${id}: ${message}`),
      },
      waitSeconds,
      call,
    );

  add('try', `Build a pushed change ${what}`, { ref, waitSeconds: WaitSeconds }, async (input, call) =>
    followTry(await backend.submitTry(input.ref), input.waitSeconds, call),
  );
  add(
    'try_status',
    'Read what a try waits on, or how it ended.',
    { tryId: z.int().min(1), waitSeconds: WaitSeconds },
    async ({ tryId, waitSeconds }, call) => followTry(await withToken.try(tryId), waitSeconds, call),
  );
}
