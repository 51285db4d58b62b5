import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, UserError } from '@landq/faults';
import type { Home } from './edit-config';

const HOST = '127.0.0.1';

interface Flow {
  home: Home;
  manifestFor(redirectUrl: string, isForOrganisation: boolean): object;
  port?: number;
  /** Is told the address of the first page. */
  onListening(url: string): void;
  /** Takes GitHub's code, and returns where the browser goes next. */
  onCode(code: string): Promise<string>;
}

const escaped = (text: string): string => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

function sendPage(response: ServerResponse, status: number, body: string): void {
  const style = 'font: 16px/1.5 system-ui, sans-serif; max-width: 36rem; margin: 4rem auto; padding: 0 1rem';
  response
    .writeHead(status, { 'content-type': 'text/html; charset=utf-8', 'cache-control': 'no-store' })
    .end(`<!doctype html><html lang="en"><title>landq</title><body style="${style}">${body}</body></html>`);
}

/** GitHub takes a manifest only from a form, at one address for an organisation and another for a person. */
function firstPage({ home, manifestFor }: Flow, redirectUrl: string, state: string): string {
  const owner = String(home.repo.split('/')[0]);
  function form(isForOrganisation: boolean, label: string): string {
    const action = `${home.url}${isForOrganisation ? `/organizations/${owner}` : ''}/settings/apps/new?state=${state}`;
    const manifest = JSON.stringify(manifestFor(redirectUrl, isForOrganisation));
    return `<form method="post" action="${escaped(action)}"><input type="hidden" name="manifest" value="${escaped(manifest)}"><p><button style="font: inherit">${escaped(label)}</button></p></form>`;
  }
  return `<h1>A GitHub App for ${escaped(home.repo)}</h1><p>GitHub will ask you to name the App, and then to install it on this repository. Who is ${escaped(owner)}?</p>${form(true, 'An organisation')}${form(false, 'My own account')}`;
}

/** Serves the pages of GitHub's manifest flow on loopback, until the browser has come back with a code. */
export async function runBrowserFlow(flow: Flow): Promise<void> {
  // Only who has seen the printed address can begin the flow, and only its own end is taken.
  const state = randomUUID();
  const server = createServer().listen(flow.port ?? 0, HOST);
  await once(server, 'listening').catch((error: unknown) => {
    throw new UserError('bad-option', `The port ${flow.port} cannot be used: ${messageOf(error)}`);
  });
  const origin = `http://${HOST}:${(server.address() as AddressInfo).port}`;

  let hasCode = false;
  const ended = new Promise<void>((resolve, reject) => {
    server.on('request', (request, response) => {
      const { pathname, searchParams } = URL.parse(request.url ?? '', origin) ?? new URL(origin);
      const code = searchParams.get('code');
      if (pathname === `/${state}`)
        return sendPage(response, 200, firstPage(flow, `${origin}/created`, state));
      if (pathname !== '/created' || searchParams.get('state') !== state || !code || hasCode)
        return sendPage(response, 404, '<p>Open the address that landq has printed.</p>');
      hasCode = true;
      flow.onCode(code).then(
        (location) => response.writeHead(303, { location }).end(resolve),
        (error: unknown) => {
          sendPage(response, 500, `<p>${escaped(messageOf(error))}</p>`);
          response.once('finish', () => reject(error));
        },
      );
    });
  });
  flow.onListening(`${origin}/${state}`);
  await ended.finally(() => server.close().closeIdleConnections());
}
