import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';

export const RECEIVER_SECRET = `whsec_${Buffer.from('the secret of the pin').toString('base64')}`;

/** Takes landq's webhooks on loopback. */
export class Receiver {
  /** The bodies whose signatures were right, by webhook ID. */
  readonly taken = new Map<string, { type: string }>();
  isDown = false;

  private readonly server = createServer((request, response) => {
    this.take(request).then(
      () => response.writeHead(204).end(),
      () => response.writeHead(503).end(),
    );
  });

  static async listen(): Promise<Receiver> {
    const receiver = new Receiver();
    await once(receiver.server.listen(0, '127.0.0.1'), 'listening');
    return receiver;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/`;
  }

  /** How stored messages name this receiver. */
  get key(): string {
    return createHash('sha1').update(JSON.stringify(this.url)).digest('hex').slice(0, 12);
  }

  private async take(request: IncomingMessage): Promise<void> {
    if (this.isDown) throw new Error('The receiver is down.');
    const headers = request.headers as Record<string, string>;
    const body = new Webhook(RECEIVER_SECRET).verify(await text(request), headers);
    this.taken.set(String(headers['webhook-id']), body as { type: string });
  }

  close(): void {
    this.server.close().closeAllConnections();
  }
}
