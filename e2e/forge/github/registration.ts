import { generateKeyPairSync, type KeyObject, randomUUID } from 'node:crypto';
import { found, type Reply } from './call';
import type { Answer } from './limits';

export interface App {
  key: KeyObject;
  permissions: Record<string, string>;
  events?: string[];
  tokenLifeMs: number;
  /** It is registered, but nobody has installed it yet. */
  isUninstalled?: boolean;
}

interface Manifest {
  url?: string;
  redirect_url?: string;
  hook_attributes?: { url?: string };
  default_permissions?: Record<string, string>;
  default_events?: string[];
}

/** Doc: "Registering a GitHub App from a manifest". What a webhook's address must be is from public reports. */
function flawOf({
  url,
  redirect_url,
  hook_attributes: hook,
  default_events: events = [],
}: Manifest): string | undefined {
  if (!url || (hook && !hook.url)) return '"url" wasn\'t supplied.';
  if (!redirect_url) return '"redirect_url" wasn\'t supplied.';
  if (events.length > 0 && !hook) return 'Hook url cannot be blank';
  return /localhost|127\.0\.0\.1/.test(hook?.url ?? '')
    ? "Hook url isn't reachable over the public Internet"
    : undefined;
}

/** The pages and the call with which a person registers and installs an App. The person agrees to each at once. */
export class Registration {
  manifest?: Manifest;
  /** The path of the page that took the manifest. */
  page?: string;
  readonly webhookSecret = randomUUID();
  private code?: string;

  constructor(private readonly host: { app?: App; origin: string }) {}

  /** Returns nothing for another address. */
  answerPage(method: string, url: URL, form: string): Answer | undefined {
    if (url.pathname === '/github-apps/landq-app/installations/new' && this.host.app) {
      this.host.app.isUninstalled = false;
      return { status: 200, json: 'Installed' };
    }
    if (method !== 'POST' || !/^(\/organizations\/\w+)?\/settings\/apps\/new$/.test(url.pathname))
      return undefined;
    const manifest = JSON.parse(String(new URLSearchParams(form).get('manifest'))) as Manifest;
    const flaw = flawOf(manifest);
    if (flaw) return { status: 422, json: `Invalid GitHub App configuration: ${flaw}` };
    Object.assign(this, { manifest, page: url.pathname, code: randomUUID() });
    const location = `${manifest.redirect_url}?code=${this.code}&state=${url.searchParams.get('state')}`;
    return { status: 302, headers: { location } };
  }

  /** A code works once. */
  convert(code: string | undefined): Reply {
    const manifest = found(code === this.code ? this.manifest : undefined);
    this.code = undefined;
    const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const { default_permissions: permissions = {}, default_events: events = [] } = manifest;
    this.host.app = { key: publicKey, permissions, events, tokenLifeMs: 3_600_000, isUninstalled: true };
    const json = {
      id: 77,
      slug: 'landq-app',
      html_url: `${this.host.origin}/github-apps/landq-app`,
      pem: privateKey.export({ type: 'pkcs1', format: 'pem' }),
      webhook_secret: manifest.hook_attributes ? this.webhookSecret : null,
    };
    return { status: 201, json };
  }
}
