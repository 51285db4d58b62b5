import { spawn } from 'node:child_process';
import { constants } from 'node:fs';
import { access, mkdir, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseConfig, readConfigText } from '@landq/config';
import { loginsFile } from '@landq/contracts';
import { messageOf, UserError } from '@landq/faults';
import { ForgeFault, type NewApp, openForge, openRegistration, webhookPath } from '@landq/forges';
import { readQueue } from '../config-file';
import { colours, sanitize } from '../terminal';
import { runBrowserFlow } from './browser-flow';
import { type AppSettings, homeOf, withApp } from './edit-config';

export interface CreateAppOptions {
  config?: string;
  queue?: string;
  name?: string;
  port?: number;
  open: boolean;
  probe: boolean;
}

const MAX_NAME_LENGTH = 34;
const INSTALL_POLL_MS = 1_000;
/** GitHub refuses a webhook that it cannot reach. */
const LOCAL_HOST =
  /^(localhost|127\.|10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|\[)|\.(local|internal|localhost)$/;

const keysFolder = (): string => join(dirname(loginsFile()), 'github-apps');

/** If no browser starts, the printed address still serves. */
function openInBrowser(url: string): void {
  spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [url], { stdio: 'ignore', detached: true })
    .on('error', () => undefined)
    .unref();
}

async function storeSecrets({ id, slug, privateKey, webhookSecret }: NewApp): Promise<AppSettings> {
  async function store(ending: string, secret: string): Promise<string> {
    const file = join(keysFolder(), `${slug.replace(/[^\w-]/g, '')}-${id}.${ending}`);
    await writeFile(file, secret, { mode: 0o600, flag: 'wx' });
    return file.startsWith(`${homedir()}/`) ? file.replace(homedir(), '~') : file;
  }
  return {
    id,
    privateKeyFile: await store('pem', privateKey),
    webhookSecretFile: webhookSecret && (await store('webhook', webhookSecret)),
  };
}

async function awaitInstallation(file: string, queue: string): Promise<void> {
  const { forge: config, remoteTimeout } = readQueue(file, queue);
  const forge = config && (await openForge(config, process.env, remoteTimeout));
  const isInstalled = async (): Promise<boolean> =>
    forge?.gitAuthorization().then(
      () => true,
      (error: unknown) =>
        error instanceof ForgeFault && /not installed/.test(error.message) ? false : Promise.reject(error),
    ) ?? true;
  while (!(await isInstalled())) await delay(INSTALL_POLL_MS);
}

export async function createApp(options: CreateAppOptions): Promise<void> {
  const file = options.config ?? (process.env.LANDQ_CONFIG || 'landq.yaml');
  const { queues, publicUrl } = parseConfig(readConfigText(file), file);
  const queue = options.queue ?? String(Object.keys(queues)[0]);
  const config = readQueue(file, queue);
  if (config.forge?.app)
    throw new UserError(
      'exists',
      `The queue ${queue} has an App already. Take "forge" out of ${file} to make another.`,
    );
  const home = homeOf(queue, config);
  const edited = (app: AppSettings): string => withApp(readConfigText(file), file, queue, home, app);

  // GitHub hands the key out only once, so all that could keep it from being stored is tried first.
  edited({ id: '0', privateKeyFile: 'key' });
  await Promise.all([mkdir(keysFolder(), { recursive: true, mode: 0o700 }), access(file, constants.W_OK)])
    .then(() => access(keysFolder(), constants.W_OK))
    .catch((error: unknown) => {
      throw new UserError('cannot-write', `The App could not be stored: ${messageOf(error)}`);
    });

  const isReachable =
    publicUrl && !(home.url === 'https://github.com' && LOCAL_HOST.test(new URL(publicUrl).hostname));
  const { claimApp, manifestOf } = await openRegistration();
  await runBrowserFlow({
    home,
    port: options.port,
    manifestFor: (redirectUrl, isForOrganisation) =>
      manifestOf({
        redirectUrl,
        isForOrganisation,
        name: options.name ?? `landq-${home.repo.split('/')[0]}`.slice(0, MAX_NAME_LENGTH),
        homepage: publicUrl ?? `${home.url}/${home.repo}`,
        webhookUrl: isReachable ? `${publicUrl}${webhookPath(queue)}` : undefined,
      }),
    onListening(url) {
      console.log(`Open this in a browser on this machine, or forward its port:\n${colours.bold(url)}\n`);
      if (options.open) openInBrowser(url);
    },
    async onCode(code) {
      const app = await claimApp(home.url, code, config.remoteTimeout);
      if (!app)
        throw new UserError(
          'invalid',
          'GitHub no longer takes the code, which lasts an hour. Delete the App there, and run this again.',
        );
      const settings = await storeSecrets(app);
      console.log(
        `The App ${sanitize(app.slug)} has the ID ${app.id}. Its key is in ${settings.privateKeyFile}, which only you can read.`,
      );
      await writeFile(file, edited(settings));
      console.log(
        `Wrote ${file}.\n\nWaiting for the App to be installed on ${home.repo}:\n${sanitize(app.installUrl)}\n`,
      );
      return app.installUrl;
    },
  });
  await awaitInstallation(file, queue);
  await (await import('../doctor/doctor')).doctor({ config: file, queue, probe: options.probe });
}
