import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import type { McpServerStdio } from '@agentclientprotocol/sdk';
import type { Backend } from './mcp/backend';
import { serveTools } from './mcp/server';

/** What one agent process needs to reach its MCP tools. */
export interface ToolAccess {
  credential: string;
  server: McpServerStdio;
  /** Whether the process has asked for the list of tools. */
  hasListedTools(): boolean;
  revoke(): void;
}

// Stdio is the only MCP transport that every agent supports. Each agent is given this small program as its
// MCP server, and the program connects its stdio to the tool server.
const BRIDGE = `
const { LANDQ_TOOLS_URL, LANDQ_AGENT_CREDENTIAL } = process.env;
const headers = { connection: 'upgrade', upgrade: 'mcp', authorization: 'Bearer ' + LANDQ_AGENT_CREDENTIAL };
require('node:http').get(LANDQ_TOOLS_URL, { headers }, () => {
  console.error('landq refused the credential');
  process.exit(1);
}).on('upgrade', (_, socket) => process.stdin.pipe(socket).on('close', () => process.exit()).pipe(process.stdout));
`;

/**
 * Serves the MCP tools on loopback. The agent's owner serves them, and not the gateway, because `land` needs
 * the clone. A credential is kept only in this server's memory, and only while its process lives.
 */
export class ToolServer {
  private readonly grants = new Map<
    string,
    { backend: Backend; sockets: Set<Duplex>; hasListedTools: boolean }
  >();
  private listening?: Promise<unknown>;
  private readonly server = createServer((_, response) => response.writeHead(404).end()).on(
    'upgrade',
    ({ headers }, socket) => this.accept(headers.authorization?.replace(/^Bearer /, '') ?? '', socket),
  );

  async grant(backend: Backend): Promise<ToolAccess> {
    await (this.listening ??= once(this.server.listen(0, '127.0.0.1'), 'listening'));
    const credential = `lqa_${randomBytes(24).toString('base64url')}`;
    const sockets = new Set<Duplex>();
    const granted = { backend, sockets, hasListedTools: false };
    this.grants.set(credential, granted);
    const env = [
      { name: 'LANDQ_TOOLS_URL', value: `http://127.0.0.1:${(this.server.address() as AddressInfo).port}` },
      { name: 'LANDQ_AGENT_CREDENTIAL', value: credential },
    ];
    return {
      credential,
      server: { name: 'landq', command: process.execPath, args: ['-e', BRIDGE], env },
      hasListedTools: () => granted.hasListedTools,
      revoke: () => {
        this.grants.delete(credential);
        for (const socket of sockets) socket.destroy();
      },
    };
  }

  async close(): Promise<void> {
    await this.listening?.catch(() => undefined);
    this.server.close().closeAllConnections();
  }

  private accept(credential: string, socket: Duplex): void {
    socket.on('error', () => undefined);
    const granted = this.grants.get(credential);
    if (!granted) return void socket.end('HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n');
    granted.sockets.add(socket);
    socket.on('end', () => socket.end()).on('close', () => granted.sockets.delete(socket));
    socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: mcp\r\n\r\n');
    serveTools(granted.backend, socket, socket);
    socket.on('data', (bytes: Buffer) => (granted.hasListedTools ||= bytes.includes('"tools/list"')));
  }
}
