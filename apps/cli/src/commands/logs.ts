import { isSplit } from '@landq/contracts';
import type { Command } from 'commander';
import { clientCommand } from '../connect';
import { type ChoiceOptions, choose, withChoiceOptions } from '../jobs/choose';
import { labelOf } from '../jobs/describe';
import { readJobsTogether, readLog } from '../jobs/read-logs';
import { firstLine, sanitize } from '../terminal';

async function printLog(
  id: string | undefined,
  options: ChoiceOptions & { follow?: boolean },
): Promise<void> {
  const { client, kind, view } = await choose(id, options);
  const owner = `/${kind}s/${view.id}`;
  if (!options.json && kind !== 'validation') {
    const summary = [view.status, view.detail, view.url].filter(Boolean).join(', ');
    console.error(`${kind} ${view.id}${kind === 'job' ? `, ${labelOf(view)}` : ''}: ${firstLine(summary)}`);
  }

  const read = kind !== 'job' && view.endedAt === null && isSplit(view.jobs) ? readJobsTogether : readLog;
  let log = '';
  for await (const text of read(client, owner, options.follow)) {
    if (options.json) log += text;
    else process.stdout.write(process.stdout.isTTY ? sanitize(text) : text);
  }
  if (options.json) console.log(JSON.stringify({ [kind]: await client.call(owner), log }, null, 2));
}

export function addLogs(program: Command): void {
  const command = clientCommand(
    program,
    'logs [id]',
    "print the log of a request's build, or of one job",
    'landq logs main/12 --follow',
    'landq logs main/12 --job test:web',
    'landq logs --build 40',
  );
  withChoiceOptions(command).option('-f, --follow', 'stay until the build or the job ends').action(printLog);
}
