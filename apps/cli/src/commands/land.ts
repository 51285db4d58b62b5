import { lowestPriorityThatLands, type QueueClient } from '@landq/client';
import type { RequestView, Submission } from '@landq/contracts';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { awaitRequest } from '../await-request';
import {
  clientCommand,
  type ClientOptions,
  connectQueue,
  connectRequest,
  REASON_OPTION,
  wholeNumber,
} from '../connect';
import { colourStatus, print, sanitize } from '../terminal';

type WaitOptions = ClientOptions & { wait?: boolean; reason?: string };

const WAIT_OPTION = ['--wait', 'stay until it ends; exit 1 unless it lands'] as const;

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError('It must be JSON.');
  }
}

async function reportSubmitted(
  client: QueueClient,
  request: RequestView,
  options: WaitOptions,
): Promise<void> {
  if (!options.wait || !options.json) {
    const pins = request.changes.map(({ ref, sha }) => `${sanitize(ref)} at ${sha.slice(0, 12)}`).join(', ');
    print(options, request, ({ id, status }) => `${id} ${colourStatus(status)}: ${pins}`);
  }
  if (options.wait) await awaitRequest(client, request.id, options);
}

/** A revert is often urgent, so its author should not have to find out later that it is held. */
async function warnIfFrozen(client: QueueClient, { id, priority }: RequestView): Promise<void> {
  const needed = lowestPriorityThatLands(await client.read());
  if (priority >= needed) return;
  const way = Number.isFinite(needed) ? ` To pass it, run: landq bump ${id} ${needed}` : '';
  console.error(`A freeze holds ${id}.${way}`);
}

export function addLand(program: Command): void {
  clientCommand(
    program,
    'land <change...>',
    'submit a change, or a stack that lands whole, bottom first',
    'landq land my-branch --wait',
  )
    .option(...WAIT_OPTION)
    .addOption(
      new Option('--strategy <strategy>', "instead of the queue's").choices(['squash', 'rebase', 'merge']),
    )
    .option('--priority <n>', 'higher goes first; default 0', wholeNumber)
    .option('--idempotency-key <key>', 'a repeat with the same key gives the first request')
    .option('--metadata <json>', 'an object that is kept with the request', parseJson)
    .action(async (changes: string[], options: WaitOptions & Partial<Submission>) => {
      const { strategy, priority, idempotencyKey, metadata } = options;
      const client = await connectQueue(options, changes[0]);
      await reportSubmitted(
        client,
        await client.submit({ changes, strategy, priority, idempotencyKey, metadata }),
        options,
      );
    });

  clientCommand(
    program,
    'retry <id>',
    "submit an ended request's changes again",
    'landq retry main/12 --wait',
  )
    .option(...WAIT_OPTION)
    .option(...REASON_OPTION)
    .action(async (id: string, options: WaitOptions) => {
      const [client, n] = await connectRequest(id, options);
      await reportSubmitted(client, await client.retry(n, options.reason), options);
    });

  clientCommand(
    program,
    'revert <id>',
    'submit a request that undoes a landed one',
    'landq revert main/12 --reason "it breaks checkout" --wait',
  )
    .option(...WAIT_OPTION)
    .option('--priority <n>', 'higher goes first; default 0', wholeNumber)
    .option(...REASON_OPTION)
    .action(async (id: string, options: WaitOptions & { priority?: number }) => {
      const [client, n] = await connectRequest(id, options);
      const request = await client.revert(n, { priority: options.priority, reason: options.reason });
      await warnIfFrozen(client, request);
      await reportSubmitted(client, request, options);
    });
}
