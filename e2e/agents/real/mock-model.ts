import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { DIALECTS, type ModelRequest, type Step } from './dialects';

/** It is random, so that a file which holds it can only have been written by a program that was given it. */
export const KEY = `made-up-${randomUUID()}`;

/** Gemini CLI first asks a small model which model should answer. */
const ROUTING = JSON.stringify({
  reasoning: '',
  model_choice: 'flash',
  complexity_reasoning: '',
  complexity_score: 1,
  next_speaker: 'user',
});

/** A model that gives scripted answers, in the APIs of Anthropic, OpenAI and Google. */
export class MockModel {
  url = '';
  /** The bodies of the requests that a step has answered. */
  readonly heard: string[] = [];
  private steps: Step[] = [];
  private readonly server = createServer((request, response) => void this.answer(request, response));

  async start(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  stop = (): void => this.server.close().closeAllConnections();

  /** Replaces the script. Once it has run out, the model only says "Done." */
  will(...steps: Step[]): void {
    this.steps = steps;
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const { url = '', method, headers } = request;
    const body = await text(request);
    const json = (status: number, value: object): unknown =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    response.setHeader('x-should-retry', 'false');
    if (!JSON.stringify(headers).includes(KEY))
      return json(401, {
        type: 'error',
        error: { type: 'authentication_error', code: 401, message: 'Invalid API key' },
      });
    if (url.includes('/count_tokens')) return json(200, { input_tokens: 1 });
    if (url.includes(':generateContent'))
      return json(200, {
        candidates: [{ content: { role: 'model', parts: [{ text: ROUTING }] }, finishReason: 'STOP' }],
      });
    const dialect = method === 'POST' ? DIALECTS.find(({ path }) => path.test(url)) : undefined;
    // Codex tries a WebSocket first, and takes this status to mean that it should use plain HTTP.
    if (!dialect) return json(headers.upgrade ? 426 : 404, { error: { message: 'Not found' } });

    const tools = dialect.toolsIn(JSON.parse(body) as ModelRequest);
    if (tools.length > 0) this.heard.push(body);
    const step = (tools.length > 0 && this.steps.shift()) || { say: 'Done.' };
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of dialect.events(step, tools, String(this.heard.length)))
      response.write(
        `${'type' in event ? `event: ${String(event.type)}\n` : ''}data: ${JSON.stringify(event)}\n\n`,
      );
    return response.end();
  }
}
