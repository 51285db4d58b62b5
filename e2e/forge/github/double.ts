import { createHash, createVerify, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { messageOf } from '@landq/faults';
import { checkedReply, checkRequest, operationAt } from './description';
import { appMayCall } from './access';
import { type Call, found, Refusal, type Reply, type Routes } from './call';
import { serveGit } from './git-http';
import { answerGraphql } from './graphql';
import { Judge } from './judge';
import { type Answer, RateLimits } from './limits';
import { type App, Registration } from './registration';
import { routesOver } from './routes';
import { describedPartOf, ruleRoutes } from './rule-routes';
import type { Rule } from './rules';
import type { GitHubState } from './state';

export const GITHUB_TOKEN = 'ghp_theSecretOfTheTests';
const APP_LOGIN = 'landq-app[bot]';

const failure = (status: number, message: string, headers = {}): Answer => ({
  status,
  headers,
  json: { message },
});

function pageOf(reply: Reply, url: URL): { json: unknown; link?: string } {
  if (!('items' in reply)) return { json: reply.json };
  const [size, page] = [
    Number(url.searchParams.get('per_page') ?? 30),
    Number(url.searchParams.get('page') ?? 1),
  ];
  const items = reply.items.slice((page - 1) * size, page * size);
  const next = new URL(url);
  next.searchParams.set('page', String(page + 1));
  return {
    json: reply.key ? { total_count: reply.items.length, [reply.key]: items } : items,
    link: page * size < reply.items.length ? `<${next.href}>; rel="next"` : undefined,
  };
}

/** A GitHub Enterprise Server on loopback. Every request and reply is held to GitHub's own description. */
export class GitHubDouble {
  /** What did not fit the description. */
  readonly violations: string[] = [];
  readonly calls: { at: number; name: string; status: number }[] = [];
  readonly tokens = new Map([[GITHUB_TOKEN, 'bot']]);
  /** Every token that an App was given. */
  readonly minted: string[] = [];
  /** While set, it is the answer to each call of the API, or to those whose path ends in `at`. */
  trouble?: Answer & { at?: string };
  app?: App;
  readonly registration = new Registration(this);
  readonly limits = new RateLimits();
  origin = '';

  private readonly routes: Routes;
  private readonly server = createServer((request, response) => {
    this.serve(request, response).catch((error: unknown) => {
      if (!request.errored) this.violations.push(`${request.method} ${request.url}: ${messageOf(error)}`);
      response.writeHead(500).end();
    });
  });

  constructor(readonly state: GitHubState) {
    this.routes = {
      ...routesOver(state),
      ...ruleRoutes(state),
      'POST /app-manifests/{code}/conversions': ({ params }) => this.registration.convert(params.code),
      'GET /app': () => ({ json: { slug: 'landq-app' } }),
      'GET /repos/{owner}/{repo}/installation': () => ({
        json: { id: 5, events: found(this.app?.isUninstalled ? undefined : this.app).events },
      }),
      'POST /app/installations/{installation_id}/access_tokens': () => {
        const token = `ghs_${randomUUID()}`;
        this.tokens.set(token, APP_LOGIN);
        this.minted.push(token);
        const expires_at = new Date(Date.now() + Number(this.app?.tokenLifeMs)).toISOString();
        return { status: 201, json: { token, expires_at, permissions: this.app?.permissions } };
      },
    };
  }

  async listen(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.origin = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(String(request.url), this.origin);
    const [, job] = /^\/logs\/(\d+)$/.exec(url.pathname) ?? [];
    if (job) {
      const log = this.state.checkRuns.find(({ id }) => id === Number(job))?.log;
      return void response.writeHead(200, { 'content-type': 'text/plain' }).end(log);
    }

    const credential = String(request.headers.authorization?.split(' ')[1]);
    const [, gitPath] = /^\/acme\/shop\.git(\/.*)$/.exec(url.pathname) ?? [];
    if (gitPath) {
      const token = Buffer.from(credential, 'base64').toString().replace('x-access-token:', '');
      const login = this.tokens.get(token);
      if (!login) return void response.writeHead(401).end();
      return serveGit(this.state.repo.remote, gitPath, url, request, response, {
        takesPushOf: (commit, branch) => new Judge(this.state).takes({ branch, commit, login }),
        beforeReply: async () => (gitPath === '/git-receive-pack' ? this.state.afterPush() : undefined),
      });
    }

    const sent = await text(request);
    const page = this.registration.answerPage(String(request.method), url, sent);
    if (page) return void response.writeHead(page.status, page.headers).end(page.json as string | undefined);
    const trouble = url.pathname.endsWith(this.trouble?.at ?? '') ? this.trouble : undefined;
    const resource = url.pathname === '/api/graphql' ? 'graphql' : 'core';
    const answer =
      trouble ??
      this.limits.refusalOf(resource, String(request.method)) ??
      (await this.answer(String(request.method), url, credential, sent));
    const body = JSON.stringify(answer.json);
    const etag = `"${createHash('sha1').update(String(body)).digest('hex')}"`;
    const status = answer.status === 200 && request.headers['if-none-match'] === etag ? 304 : answer.status;
    this.calls.push({ at: Date.now(), name: `${request.method} ${url.pathname}`, status });
    this.limits.count(resource, status);
    const headers = { 'content-type': 'application/json', etag, ...this.limits.headers(resource) };
    response.writeHead(status, { ...headers, ...answer.headers }).end(body);
  }

  private isAppsJwt(jwt: string): boolean {
    const [head, claims, signature = ''] = jwt.split('.');
    return Boolean(
      this.app &&
      createVerify('RSA-SHA256').update(`${head}.${claims}`).verify(this.app.key, signature, 'base64url'),
    );
  }

  private async answer(method: string, url: URL, credential: string, sent: string): Promise<Answer> {
    const path = url.pathname.replace(/^\/api(\/v3)?/, '');
    const login = /^\/app(\/|$)|\/installation$/.test(path)
      ? this.isAppsJwt(credential) && APP_LOGIN
      : path.startsWith('/app-manifests/')
        ? 'nobody'
        : this.tokens.get(credential);
    if (!login) return failure(401, 'Bad credentials');
    const body = sent ? (JSON.parse(sent) as Call['body']) : undefined;
    if (url.pathname === '/api/graphql') {
      const { pull } = body?.variables as unknown as { pull?: number };
      return { status: 200, json: await answerGraphql(this.state, String(body?.query), pull) };
    }

    const { name, operation, params } = operationAt(method, path);
    checkRequest(operation, url.searchParams, body);
    const home = name.endsWith('/activity') ? 'mallory/shop' : 'acme/shop';
    if (params.repo && `${params.owner}/${params.repo}` !== home) return failure(404, 'Not Found');
    if (login === APP_LOGIN && !appMayCall(this.app?.permissions ?? {}, name))
      return failure(403, 'Resource not accessible by integration');
    try {
      const call = {
        params,
        query: Object.fromEntries(url.searchParams),
        body: body ?? {},
        login,
        origin: this.origin,
      };
      const { status = 200, location, ...reply } = (await this.routes[name]?.(call)) ?? {};
      const { json: given, link } = pageOf(reply, url);
      const schema = operation.replies[status];
      if (schema === undefined) throw new Error(`the description has no reply ${status}`);
      const listsRules = path.includes('/rules/branches/');
      const checked = schema && checkedReply(schema, listsRules ? describedPartOf(given as Rule[]) : given);
      const json = listsRules ? given : (checked ?? undefined);
      return { status, json, headers: { ...(link && { link }), ...(location && { location }) } };
    } catch (error) {
      if (error instanceof Refusal) return failure(error.status, error.message);
      throw error;
    }
  }
}
