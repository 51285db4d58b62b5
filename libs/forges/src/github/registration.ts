import { expecting } from '../fault';
import { createClient } from '../http/client';
import { apiUrlOf } from './identity';
import { EVENTS, PERMISSIONS } from './permissions';

interface AppPlan {
  name: string;
  homepage: string;
  /** Where GitHub sends the browser with the code. */
  redirectUrl: string;
  /** GitHub refuses events without an address, and an address that it cannot reach. */
  webhookUrl?: string;
  isForOrganisation: boolean;
}

export function manifestOf({ name, homepage, redirectUrl, webhookUrl, isForOrganisation }: AppPlan): object {
  const permissions = Object.fromEntries(Object.entries(PERMISSIONS).map(([key, { level }]) => [key, level]));
  return {
    name,
    description: 'A merge queue',
    url: homepage,
    redirect_url: redirectUrl,
    public: false,
    // A protection may name teams, whose members landq must then read.
    default_permissions: { ...permissions, ...(isForOrganisation && { members: 'read' }) },
    ...(webhookUrl && { hook_attributes: { url: webhookUrl }, default_events: EVENTS }),
  };
}

export interface NewApp {
  id: string;
  slug: string;
  installUrl: string;
  privateKey: string;
  webhookSecret?: string;
}

/** Exchanges the code that GitHub gave the browser. It returns nothing if the code is spent or has expired. */
export async function claimApp(webUrl: string, code: string, timeoutMs: number): Promise<NewApp | undefined> {
  const reply = await createClient(apiUrlOf(webUrl), undefined, timeoutMs)
    .request('POST /app-manifests/{code}/conversions', { code })
    .catch(expecting(404, 422));
  if (!reply) return undefined;
  const { id, slug, html_url, pem, webhook_secret } = reply.data;
  return {
    id: String(id),
    slug: slug ?? String(id),
    installUrl: `${html_url}/installations/new`,
    privateKey: pem,
    webhookSecret: webhook_secret ?? undefined,
  };
}
