import { AccessClient, signInLink } from '@landq/client';
import { type Browser, chromium, type Page } from 'playwright-core';
import which from 'which';
import type { World } from '../support';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const MAC_APPS = ['Chromium', 'Google Chrome'].map(
  (name) => `/Applications/${name}.app/Contents/MacOS/${name}`,
);
const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
];

export const NO_CHROMIUM =
  'Chromium is missing. Run `sudo apt-get install chromium` (macOS: `brew install --cask google-chrome`), or set LANDQ_CHROMIUM.';

export const findChromium = (): string | undefined =>
  process.env.LANDQ_CHROMIUM ||
  [...NAMES, ...MAC_APPS].flatMap((name) => which.sync(name, { nothrow: true }) ?? [])[0];

export function launchBrowser(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(NO_CHROMIUM);
  return chromium.launch({ executablePath, args: [...QUIET, '--disable-gpu'] });
}

export interface Tab {
  page: Page;
  /** Uncaught errors, and whatever the Content-Security-Policy refused. */
  problems: string[];
}

/** A fresh profile, signed in by a link. */
export async function openDashboard(browser: Browser, world: World, token?: string): Promise<Tab> {
  const { connection } = world.api;
  const page = await browser.newPage({ baseURL: connection.url, reducedMotion: 'reduce' });
  // This limit only ends a wait that hangs. It says nothing about speed.
  page.setDefaultTimeout(40_000);
  const problems: string[] = [];
  page.on('pageerror', ({ message }) => problems.push(message));
  page.on('console', (message) => {
    if (/Content.Security.Policy|Trusted/i.test(message.text())) problems.push(message.text());
  });
  const checkUrl = (url: string): void => {
    if (/\blqs?_[\w-]{20}/.test(url) || url.includes(connection.token)) problems.push(`A token is in ${url}`);
  };
  page.on('request', (request) => checkUrl(request.url()));
  page.on('websocket', (socket) => checkUrl(socket.url()));
  const code = await new AccessClient({ ...connection, token: token ?? connection.token }).signInCode();
  await page.goto(signInLink(connection.url, code));
  await page.getByRole('heading', { name: /^Queues?$/ }).waitFor();
  return { page, problems };
}
