import type { RequestView } from '@landq/contracts';
import { colourStatus, print, refsOf, summaryOf, tableWithHeaders } from '@landq/terminal';
import type { Command } from 'commander';
import { clientCommand, type ClientOptions, connectQueue, connectRequest, wholeNumber } from '../connect';
import { describeRequest } from '../describe-request';

function afterCancel({ id, status }: RequestView): string {
  if (status === 'cancelled') return `${id} ${colourStatus(status)}`;
  if (status === 'landing') return `${id} is being pushed. It is cancelled only if that push does not land.`;
  return `${id} is ${colourStatus(status)}`;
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

  clientCommand(program, 'list', 'list requests, newest first', 'landq list --status rejected,error')
    .option('--status <statuses>', 'only these, with commas between')
    .option('--limit <n>', 'at most this many', wholeNumber)
    .option('--cursor <cursor>', 'the nextCursor of the page before')
    .action(async (options: ClientOptions & { status?: string; limit?: number; cursor?: string }) => {
      const { status, limit, cursor } = options;
      const client = await connectQueue(options);
      const page = await client.requests({ status, limit, cursor });
      const rows = page.items.map((request) => [
        request.id,
        colourStatus(request.status),
        refsOf(request),
        summaryOf(request),
      ]);
      const more = page.nextCursor ? `\nMore with --cursor ${page.nextCursor}` : '';
      print(
        options,
        page,
        () => tableWithHeaders(['ID', 'STATUS', 'CHANGES', ''], rows, 'No requests.') + more,
      );
    });

  clientCommand(program, 'cancel <id>', 'take a request out of the line', 'landq cancel main/12').action(
    async (id: string, options: ClientOptions) => {
      const [client, n] = await connectRequest(id, options);
      print(options, await client.cancel(n), afterCancel);
    },
  );
}
