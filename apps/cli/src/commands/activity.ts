import type { Command } from 'commander';
import { clientCommand, type ClientOptions, connectQueue, connectRequest, wholeNumber } from '../connect';
import { firstLine, localTime, print, tableWithHeaders } from '../terminal';

export function addActivity(program: Command): void {
  clientCommand(
    program,
    'activity [id]',
    'list who did what and why, to the queue or to one request',
    'landq activity',
    'landq activity main/12',
  )
    .option('--limit <n>', 'at most this many', wholeNumber)
    .option('--cursor <cursor>', 'the nextCursor of the page before')
    .action(async (id: string | undefined, options: ClientOptions & { limit?: number; cursor?: string }) => {
      const [client, request] =
        id === undefined ? [await connectQueue(options)] : await connectRequest(id, options);
      const page = await client.activity({ request, limit: options.limit, cursor: options.cursor });
      const rows = page.items.map(({ at, actor, summary, reason }) =>
        [localTime(at), actor, summary, reason ?? ''].map(firstLine),
      );
      const more = page.nextCursor ? `\nMore with --cursor ${page.nextCursor}` : '';
      print(
        options,
        page,
        () => tableWithHeaders(['WHEN', 'WHO', 'WHAT', 'WHY'], rows, 'No activity.') + more,
      );
    });
}
