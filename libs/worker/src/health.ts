import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, UserError } from '@landq/faults';
import type { Context, Service } from './app';

/** Why the worker cannot do its work now, if it cannot. */
export async function whyNotReady({ db, bus }: Context): Promise<string | undefined> {
  if (bus.redis.status !== 'ready') return 'Redis is not available';
  return db.ping().then(() => undefined, messageOf);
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
      if (path === '/metrics') return [200, await context.metrics.metrics()];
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
