import { EventEmitter } from 'node:events';
import type { IncomingMessage, Server } from 'node:http';
import { unescape } from 'node:querystring';
import type { Duplex } from 'node:stream';
import websocket from '@fastify/websocket';
import { createAuthenticator } from '@landq/access';
import { AGENT_LIMITS, UserError } from '@landq/contracts';
import type { FastifyRequest } from 'fastify';
import { Connection } from '../agents/connection';
import type { Routes } from '../route';

const BEARER_PROTOCOL = 'bearer.';

const carriesToken = (protocol: string): boolean => protocol.startsWith(BEARER_PROTOCOL);

function tokenOf({ headers, query }: FastifyRequest): string {
  const protocol = headers['sec-websocket-protocol']?.split(/\s*,\s*/).find(carriesToken);
  const token =
    /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ??
    (protocol ? unescape(protocol.slice(BEARER_PROTOCOL.length)) : (query as { token?: unknown }).token);
  if (typeof token === 'string' && token) return token;
  throw new UserError(
    'unauthorized',
    'Send the token as "Authorization: Bearer TOKEN", or offer the subprotocols "landq" and "bearer.TOKEN".',
  );
}

/** A page of another site may open a socket to any address. Only browsers send an Origin, and pages cannot forge it. */
function checkOrigin({ headers }: FastifyRequest): void {
  const { origin } = headers;
  if (origin === undefined) return;
  if (URL.canParse(origin) && [headers.host, headers['x-forwarded-host']].includes(new URL(origin).host))
    return;
  throw new UserError('forbidden', 'A page from another origin may not use this socket.');
}

/**
 * Node hands every request with an Upgrade header to this listener, unread. Some HTTP clients offer h2c on plain
 * calls, so all but the socket's own go back to the server as if they had made no offer. Node 20 has no way to decline
 * an upgrade, and Fastify's plugin would route such a call without its body.
 */
function socketUpgradesOf(server: Server): Server {
  const upgrades = new EventEmitter();
  server.on('upgrade', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
    const { method, url = '', httpVersion, headersDistinct } = request;
    if (url.split('?')[0] === '/ws') return void upgrades.emit('upgrade', request, socket, head);
    const lines = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
      name === 'upgrade' ? [] : values.map((value) => `${name}: ${value}\r\n`),
    );
    const again = Buffer.from(`${method} ${url} HTTP/${httpVersion}\r\n${lines.join('')}\r\n`, 'latin1');
    socket.unshift(Buffer.concat([again, head]));
    server.emit('connection', socket);
  });
  return upgrades as Server;
}

export const agentRoutes: Routes = async (api, context) => {
  const authenticate = await createAuthenticator(context);
  const open = new Set<Connection>();
  await api.register(websocket, {
    options: {
      server: socketUpgradesOf(api.server),
      maxPayload: AGENT_LIMITS.frameBytes,
      // The chosen subprotocol is repeated in the response, which must not hold the token.
      handleProtocols: (offered) => [...offered].find((protocol) => !carriesToken(protocol)) ?? false,
    },
    // `ws` has begun to close with the right code, such as 1009 for a frame over the limit.
    errorHandler: (error) => context.log.debug({ fault: error.message }, 'a socket broke the protocol'),
    preClose: async () => void (await Promise.all([...open].map((connection) => connection.leave()))),
  });

  api.route({
    method: 'GET',
    url: '/ws',
    config: { role: 'public' },
    schema: { hide: true },
    async preValidation(request) {
      checkOrigin(request);
      await authenticate(tokenOf(request), 'read');
    },
    handler() {
      throw new UserError('invalid', '/ws is a WebSocket, which speaks JSON-RPC 2.0.');
    },
    wsHandler(socket, request) {
      const token = tokenOf(request);
      const connection = new Connection(socket, context, (role, queues) => authenticate(token, role, queues));
      open.add(connection);
      socket.on('close', () => open.delete(connection));
    },
  });
};
