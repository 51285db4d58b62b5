import { setTimeout as delay } from 'node:timers/promises';
import type { QueueClient } from '@landq/client';
import type { BuildView, LogView } from '@landq/contracts';
import { UserError } from '@landq/faults';
import type { Command } from 'commander';
import { clientCommand, type ClientOptions, connectQueue, connectRequest, wholeNumber } from '../connect';
import { firstLine, plain } from '../output';

type Options = ClientOptions & { build?: number; validation?: number; follow?: boolean };

const POLL_MS = 300;

/** The build that decided a request, or else its newest that still counts. */
async function buildOf(client: QueueClient, n: number): Promise<BuildView> {
  const { id, reason, receipt } = await client.request(n);
  if (reason?.build) return client.build(reason.build);
  const builds = await client.buildsFor(n);
  const build =
    builds.find((one) => receipt?.builds.includes(one.id)) ?? builds.find((one) => one.inPlay) ?? builds[0];
  if (!build) throw new UserError('not-found', `${id} has no build${reason ? '' : ' yet'}.`);
  return build;
}

async function findBuild(id: string | undefined, options: Options): Promise<[QueueClient, BuildView]> {
  if (id === undefined && options.build === undefined)
    throw new UserError('bad-id', 'Name a request, or a build with --build.');
  const [client, n] = id === undefined ? [await connectQueue(options), 0] : await connectRequest(id, options);
  return [client, await (options.build === undefined ? buildOf(client, n) : client.build(options.build))];
}

async function* logOf(client: QueueClient, run: string, follow?: boolean): AsyncGenerator<string> {
  for (let offset = 0; ;) {
    const part = await client.call<LogView>(`${run}/log`, { query: { offset } });
    if (part.offset > offset)
      yield `[${part.offset - offset} bytes dropped: a build keeps the last 10 MiB]\n`;
    yield part.text;
    if (part.finished || (!part.text && !follow)) return;
    if (!part.text) await delay(POLL_MS);
    offset = part.nextOffset;
  }
}

/** With `--json` it answers the log instead of printing it. */
async function printLog(client: QueueClient, run: string, { json, follow }: Options): Promise<string> {
  let log = '';
  for await (const text of logOf(client, run, follow)) {
    if (json) log += text;
    else process.stdout.write(process.stdout.isTTY ? plain(text) : text);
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
        return void (options.json && console.log(JSON.stringify({ log }, null, 2)));
      }
      const [client, build] = await findBuild(id, options);
      const about = [build.status, build.detail, build.url].filter(Boolean).join(', ');
      if (!options.json) console.error(`build ${build.id}: ${firstLine(about)}`);

      const log = await printLog(client, `/builds/${build.id}`, options);
      if (options.json) console.log(JSON.stringify({ build: await client.build(build.id), log }, null, 2));
    });
}
