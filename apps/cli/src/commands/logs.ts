import { setTimeout as delay } from 'node:timers/promises';
import type { QueueClient } from '@landq/client';
import type { BuildView, LogView } from '@landq/contracts';
import { UserError } from '@landq/faults';
import type { Command } from 'commander';
import { clientCommand, type ClientOptions, connectQueue, connectRequest, wholeNumber } from '../connect';
import { firstLine, sanitize } from '../terminal';

type Options = ClientOptions & { build?: number; validation?: number; follow?: boolean };

const POLL_MS = 300;

/** Returns the build that decided a request, or else its newest build that can still decide it. */
async function buildOf(client: QueueClient, n: number): Promise<BuildView> {
  const { id, reason, receipt } = await client.request(n);
  if (reason?.build) return client.build(reason.build);
  const builds = await client.buildsFor(n);
  const build =
    builds.find(({ id }) => receipt?.builds.includes(id)) ?? builds.find(({ inPlay }) => inPlay) ?? builds[0];
  if (!build) throw new UserError('not-found', `${id} has no build${reason ? '' : ' yet'}.`);
  return build;
}

async function findBuild(id: string | undefined, options: Options): Promise<[QueueClient, BuildView]> {
  if (id === undefined && options.build === undefined)
    throw new UserError('bad-id', 'Name a request, or a build with --build.');
  const [client, n] = id === undefined ? [await connectQueue(options), 0] : await connectRequest(id, options);
  return [client, await (options.build === undefined ? buildOf(client, n) : client.build(options.build))];
}

async function* readLog(client: QueueClient, runPath: string, follow?: boolean): AsyncGenerator<string> {
  let offset = 0;
  for (;;) {
    const part = await client.call<LogView>(`${runPath}/log`, { query: { offset } });
    if (part.offset > offset)
      yield `[${part.offset - offset} bytes dropped: a build keeps the last 10 MiB]\n`;
    yield part.text;
    if (part.finished || (!part.text && !follow)) return;
    if (!part.text) await delay(POLL_MS);
    offset = part.nextOffset;
  }
}

/** Prints a log. With `--json`, it returns the log instead of printing it. */
async function printLog(client: QueueClient, runPath: string, { json, follow }: Options): Promise<string> {
  let log = '';
  for await (const text of readLog(client, runPath, follow)) {
    if (json) log += text;
    else process.stdout.write(process.stdout.isTTY ? sanitize(text) : text);
  }
  return log;
}

export function addLogs(program: Command): void {
  clientCommand(
    program,
    'logs [id]',
    "print the log of a request's build",
    'landq logs main/12 --follow',
    'landq logs --build 40',
  )
    .option('--build <n>', 'this build, instead of the one that decides the request', wholeNumber)
    .option('--validation <n>', "one of stovepipe's validations", wholeNumber)
    .option('-f, --follow', 'stay until the build ends')
    .action(async (id: string | undefined, options: Options) => {
      if (options.validation !== undefined) {
        const log = await printLog(
          await connectQueue(options),
          `/validations/${options.validation}`,
          options,
        );
        if (options.json) console.log(JSON.stringify({ log }, null, 2));
        return;
      }
      const [client, build] = await findBuild(id, options);
      const summary = [build.status, build.detail, build.url].filter(Boolean).join(', ');
      if (!options.json) console.error(`build ${build.id}: ${firstLine(summary)}`);

      const log = await printLog(client, `/builds/${build.id}`, options);
      if (options.json) console.log(JSON.stringify({ build: await client.build(build.id), log }, null, 2));
    });
}
