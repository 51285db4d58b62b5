import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf, UserError } from '@landq/faults';
import type { Context, Service } from './app';
import { renderMetrics } from './metrics';

const ANSWER_MS = 2_000;

/** A server that hangs would gather one ping for each caller, so callers share the ping that is still open. */
const openPings = new WeakMap<object, Promise<string | undefined>>();

function faultOf(name: string, server: { ping(): Promise<unknown> }): Promise<string | undefined> {
  const ping =
    openPings.get(server) ??
    server
      .ping()
      .then(() => undefined, messageOf)
      .finally(() => openPings.delete(server));
  openPings.set(server, ping);
  return Promise.race([ping, delay(ANSWER_MS, `${name} does not answer`, { ref: false })]);
}

/** Why the worker cannot do its work now, if it cannot. It answers promptly even if a server hangs. */
export async function whyNotReady({ db, bus }: Context): Promise<string | undefined> {
  if (bus.redis.status !== 'ready') return 'Redis is not available';
  const [mysql, redis] = await Promise.all([faultOf('MySQL', db), faultOf('Redis', bus.redis)]);
  return mysql ?? redis;
}

export function cannotListen(error: unknown, host: string, port: number): UserError {
  const inUse = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
  const cause = inUse ? 'the port is in use. Stop what holds it, or choose another' : messageOf(error);
  return new UserError('cannot-listen', `Cannot listen on ${host}:${port}: ${cause}.`);
}

export const urlOf = ({ address, family, port }: AddressInfo): string =>
  `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;

/** Health, readiness and the process's own metrics, for a worker that has no gateway beside it. */
export const healthServer =
  (port: number): Service =>
  async (context) => {
    async function respondTo(path?: string): Promise<[number, string]> {
      if (path === '/healthz') return [200, 'ok'];
      if (path === '/metrics') return [200, await renderMetrics(context.metrics)];
      if (path !== '/readyz') return [404, 'not found'];
      const fault = await whyNotReady(context);
      return fault ? [503, fault] : [200, 'ready'];
    }

    const server = createServer((request, response) => {
      void respondTo(request.url)
        .catch((error: unknown): [number, string] => [500, messageOf(error)])
        .then(([status, text]) => response.writeHead(status, { 'content-type': 'text/plain' }).end(text));
    });
    const { host } = context.settings;
    await once(server.listen(port, host), 'listening').catch((error: unknown) => {
      throw cannotListen(error, host, port);
    });
    context.addresses.set('health', urlOf(server.address() as AddressInfo));
    return async () => void server.close().closeAllConnections();
  };
