import { AccessClient, ownRequests } from '@landq/client';
import type { RequestView } from '@landq/contracts';
import type { Command } from 'commander';
import {
  clientCommand,
  type ClientOptions,
  connectQueue,
  connectRequest,
  REASON_OPTION,
  wholeNumber,
  type WithReason,
} from '../connect';
import { describeRequest } from '../describe-request';
import { colourStatus, print, refsOf, summaryOf, tableWithHeaders } from '../terminal';

function afterCancel({ id, status }: RequestView): string {
  if (status === 'cancelled') return `${id} ${colourStatus(status)}`;
  if (status === 'landing') return `${id} is being pushed. It is cancelled only if that push does not land.`;
  return `${id} is ${colourStatus(status)}`;
}

type ListOptions = ClientOptions & {
  status?: string;
  mine?: boolean;
  author?: string;
  search?: string;
  limit?: number;
  cursor?: string;
};

async function list(options: ListOptions): Promise<void> {
  const { status, mine, search, limit, cursor } = options;
  const client = await connectQueue(options);
  const author = mine ? (await new AccessClient(client.connection).caller()).name : options.author;
  const query = { status, author, search, limit, cursor };
  const page = await (mine && author ? ownRequests(client, { ...query, author }) : client.requests(query));
  const rows = page.items.map((request) => [
    request.id,
    colourStatus(request.status),
    refsOf(request),
    `${mine && request.needsOwner ? 'Needs you: ' : ''}${summaryOf(request)}`,
  ]);
  const more = page.nextCursor ? `\nMore with --cursor ${page.nextCursor}` : '';
  print(options, page, () => tableWithHeaders(['ID', 'STATUS', 'CHANGES', ''], rows, 'No requests.') + more);
}

export function addRequestCommands(program: Command): void {
  clientCommand(
    program,
    'status <id>',
    'show a request: what it waits on, or why it ended',
    'landq status main/12',
  ).action(async (id: string, options: ClientOptions) => {
    const [client, n] = await connectRequest(id, options);
    const request = await client.request(n);
    const builds = options.json ? [] : await client.buildsFor(n);
    print(options, request, () => describeRequest(request, builds));
  });

  clientCommand(
    program,
    'list',
    'list requests, newest first',
    'landq list --status rejected,error',
    'landq list --mine',
    'landq list --search cart',
  )
    .option('--status <statuses>', 'only these, with commas between')
    .option('--mine', 'only yours, with those that need you first')
    .option('--author <name>', 'only those that this person submitted or wrote')
    .option('--search <words>', 'by ID, branch, title, pull request, commit, scope or person')
    .option('--limit <n>', 'at most this many', wholeNumber)
    .option('--cursor <cursor>', 'the nextCursor of the page before')
    .action(list);

  clientCommand(program, 'cancel <id>', 'take a request out of the line', 'landq cancel main/12')
    .option(...REASON_OPTION)
    .action(async (id: string, options: WithReason) => {
      const [client, n] = await connectRequest(id, options);
      print(options, await client.cancel(n, options.reason), afterCancel);
    });

  clientCommand(
    program,
    'dismiss <id>',
    'give up a request that failed, so that it no longer needs you',
    'landq dismiss main/12',
  )
    .option(...REASON_OPTION)
    .action(async (id: string, options: WithReason) => {
      const [client, n] = await connectRequest(id, options);
      print(options, await client.dismiss(n, options.reason), (request) => `${request.id} needs nobody.`);
    });

  clientCommand(
    program,
    'bump <id>',
    "change a waiting request's priority",
    'landq bump main/12 100 --reason "fixes the outage"',
  )
    .argument('<priority>', 'higher goes first; 0 is normal', wholeNumber)
    .option(...REASON_OPTION)
    .action(async (id: string, priority: number, options: WithReason) => {
      const [client, n] = await connectRequest(id, options);
      print(
        options,
        await client.bump(n, priority, options.reason),
        (request) => `${request.id} has priority ${request.priority}. ${summaryOf(request)}`,
      );
    });
}
