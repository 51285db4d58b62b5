import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { AccessClient, ApiError, loginCodeOf } from '@landq/client';
import type { CallerView } from '@landq/contracts';
import { UserError } from '@landq/faults';
import type { Command } from 'commander';
import { type ClientOptions, connect, serverCommand } from '../connect';
import { readLogins, storeLogin, withoutEndSlash } from '../logins';
import { firstLine, print } from '../terminal';

const POLL_MS = 1_000;
const WAIT_MS = 10 * 60_000;

const isUnauthorized = (error: unknown): boolean => error instanceof ApiError && error.status === 401;

function describeCaller({ name, role, roles }: CallerView): string {
  const byQueue = Object.entries(roles ?? {}).map(([queue, own]) => `${own} in ${queue}`);
  return firstLine(`${name} (${byQueue.join(', ') || role})`);
}

async function awaitApproval(access: AccessClient): Promise<CallerView> {
  for (const giveUpAt = Date.now() + WAIT_MS; Date.now() < giveUpAt; await delay(POLL_MS)) {
    try {
      return await access.caller();
    } catch (error) {
      if (!isUnauthorized(error)) throw error;
    }
  }
  throw new UserError('not-approved', 'Nobody approved the login within 10 minutes. Run it again.');
}

/** The secret stays here. The link has only its hash, so it can be opened on any machine. */
async function login(given: string | undefined, options: ClientOptions): Promise<void> {
  const url = withoutEndSlash(given?.trim() ?? connect(options).url);
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new UserError('usage', "Give landq's address, such as https://landq.example.com.");
  const token = `lqs_${randomBytes(24).toString('base64url')}`;
  const hash = createHash('sha256').update(token).digest('hex');
  const access = new AccessClient({ url, token });
  const { provider } = await access.provider();
  const home = provider?.url.replace(/\/v1\/sign-in\/start$/, '') ?? url;
  console.error(
    `Open this link, and check that it shows the code ${loginCodeOf(hash)}:\n${home}/login/${hash}`,
  );

  const caller = await awaitApproval(access);
  storeLogin(url, token);
  print(options, caller, () => `Logged in to ${url} as ${describeCaller(caller)}.`);
  if (process.env.LANDQ_TOKEN)
    console.error('LANDQ_TOKEN is set, and is used in place of this login until you unset it.');
}

async function logout(options: ClientOptions): Promise<void> {
  const url = withoutEndSlash(connect(options).url);
  const stored = readLogins().find((known) => known.url === url);
  if (!stored) throw new UserError('not-found', `You are not logged in to ${url}.`);
  await new AccessClient(stored).signOut().catch((error: unknown) => {
    if (!isUnauthorized(error)) throw error;
  });
  storeLogin(url);
  print(options, { url }, () => `Logged out of ${url}.`);
}

export function addLogin(program: Command): void {
  serverCommand(
    program.command('login [url]'),
    'sign in as yourself, through a browser',
    'landq login https://landq.example.com',
  ).action(login);
  serverCommand(program.command('logout'), 'end your login', 'landq logout').action(logout);
  serverCommand(
    program.command('whoami'),
    'say whom landq takes you for, and your roles',
    'landq whoami',
  ).action(async (options: ClientOptions) =>
    print(options, await new AccessClient(connect(options)).caller(), describeCaller),
  );
}
