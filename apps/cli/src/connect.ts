import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type Connection, listQueues, QueueClient } from '@landq/client';
import { UserError } from '@landq/faults';
import { type Command, InvalidArgumentError } from 'commander';
import { readLogins, withoutEndSlash } from './logins';

export interface ClientOptions {
  queue?: string;
  json?: boolean;
  dataDir?: string;
}

export const withExample = (command: Command, ...examples: string[]): Command =>
  command.addHelpText('after', `\nExample:\n${examples.map((example) => `  ${example}`).join('\n')}`);

/** Adds a command that talks to a running landq. */
export const clientCommand = (
  parent: Command,
  usage: string,
  description: string,
  ...examples: string[]
): Command => withClientOptions(withExample(parent.command(usage).description(description), ...examples));

export function withClientOptions(command: Command): Command {
  return command
    .option('--queue <name>', 'the queue, where there are several')
    .option('--json', 'print JSON')
    .option(
      '--data-dir <folder>',
      'where `landq up` left its address and token, unless LANDQ_URL and LANDQ_TOKEN are set',
    );
}

/** Adds the options of a command that talks to a running landq, but to none of its queues. */
export const serverCommand = (command: Command, description: string, ...examples: string[]): Command =>
  withExample(command, ...examples)
    .description(description)
    .option('--json', 'print JSON')
    .option('--data-dir <folder>', 'where `landq up` left its address and token');

export const REASON_OPTION = ['--reason <text>', 'why, for the activity list'] as const;
export type WithReason = ClientOptions & { reason?: string };

export function wholeNumber(text: string): number {
  if (!/^[+-]?\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** Finds `.landq` in this folder or the nearest one above it, as git finds `.git`. */
function nearestDataDir(from: string): string {
  const here = join(from, '.landq');
  return existsSync(here) || dirname(from) === from ? here : nearestDataDir(dirname(from));
}

export function connect(options: ClientOptions): Connection {
  const { LANDQ_URL, LANDQ_TOKEN, LANDQ_DATA_DIR } = process.env;
  const dataDir = options.dataDir ?? (LANDQ_DATA_DIR || nearestDataDir(resolve()));
  const readDataFile = (name: string): string | undefined =>
    existsSync(join(dataDir, name)) ? readFileSync(join(dataDir, name), 'utf8').trim() : undefined;

  const logins = options.dataDir || (LANDQ_URL && LANDQ_TOKEN) ? [] : readLogins();
  const url = LANDQ_URL?.trim() || readDataFile('url') || logins[0]?.url || 'http://127.0.0.1:7420';
  if (!/^https?:\/\//.test(url))
    throw new UserError('bad-setting', `LANDQ_URL must start with http:// or https://.`);
  const login = logins.find((known) => known.url === withoutEndSlash(url));
  // A missing token is not an error yet: the call will report whether landq is down or needs a token.
  return { url, token: LANDQ_TOKEN?.trim() || login?.token || readDataFile('token') || '' };
}

/** Where there are several queues and none is named, the clone that the command runs in decides. `change` is what it submits. */
export async function connectQueue(options: ClientOptions, change?: string): Promise<QueueClient> {
  const connection = connect(options);
  if (options.queue) return new QueueClient(connection, options.queue);
  const all = await listQueues(connection);
  const own = all.length > 1 ? await (await import('./queue-of-clone')).queuesOfClone(all, change) : all;
  if (own[0] && own.length === 1) return new QueueClient(connection, own[0].name);
  const names = (own.length > 0 ? own : all).map(({ name }) => name);
  throw new UserError('which-queue', `Name the queue with --queue: ${names.join(', ')}.`);
}

/** Parses an ID such as `main/12`. A bare `12` is enough if there is one queue or `--queue` names it. */
export async function connectRequest(id: string, options: ClientOptions): Promise<[QueueClient, number]> {
  const [, queue, n] = /^(?:([^/]+)\/)?(\d{1,15})$/.exec(id) ?? [];
  if (!n)
    throw new UserError('bad-id', `${JSON.stringify(id)} is not a request's ID, such as main/12 or 12.`);
  return [await connectQueue({ ...options, queue: queue ?? options.queue }), Number(n)];
}
