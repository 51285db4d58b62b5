import type { Config, QueueConfig, SignInConfig } from '@landq/config';
import type { Role } from '@landq/contracts';
import { UserError } from '@landq/faults';
import { expecting, isRefusal, openClient } from '@landq/forges';
import { z } from 'zod';
import { type Grant, signInEnded } from './grant';
import type { Person } from './person';
import { type Provider, providerName } from './provider';

const TIMEOUT_MS = 10_000;
/** What the forges say of an account that an admin has barred. */
const BARRED = /suspended|prohibited|not activated/i;

const Repository = z.object({
  private: z.boolean(),
  permissions: z.object({ admin: z.boolean(), push: z.boolean(), pull: z.boolean() }).optional(),
});

/** The repository, as OWNER/NAME, whose rights decide the roles in a queue. */
function repositoryOf(
  { url, repo: fallback }: SignInConfig,
  { forge, repo }: QueueConfig,
): string | undefined {
  if (forge) return forge.url === url ? forge.repo : fallback;
  const [, host, name] =
    /^(?:\w+:\/\/)?(?:[^@/]+@)?([^:/]+)[:/](?:.*\/)?([\w.-]+\/[\w.-]+?)(?:\.git)?\/*$/.exec(repo) ?? [];
  return host === new URL(url).hostname ? name : fallback;
}

function roleFrom(
  { type }: SignInConfig,
  { private: isPrivate, permissions }: z.infer<typeof Repository>,
): Role | undefined {
  if (permissions?.admin) return 'admin';
  if (permissions?.push) return 'submit';
  // Anybody can get an account on GitHub, and with it read a public repository.
  return permissions?.pull && (isPrivate || type === 'gitea') ? 'read' : undefined;
}

/** Asks Gitea or GitHub, as the person, who they are and what they may do in each queue's repository. */
export async function personOnForge(
  provider: Provider,
  { accessToken }: Grant,
  { queues }: Config,
): Promise<Person> {
  const { config } = provider;
  const credentials = {
    header: async () => `Bearer ${accessToken}`,
    refused() {
      throw signInEnded(provider);
    },
  };
  const client = await openClient(config, credentials, TIMEOUT_MS);
  const read = async (path: string): Promise<unknown> => (await client.request(`GET ${path}`)).data;
  async function readUser(): Promise<{ login: string }> {
    const user = await read('/user').catch((error: unknown) => {
      throw isRefusal(error) && BARRED.test(error.message) ? signInEnded(provider) : error;
    });
    return z.object({ login: z.string() }).parse(user);
  }
  // A proxy in trouble also answers 403 or 404. The refusal is the forge's if it comes again while other calls work.
  async function readRepository(name: string): Promise<unknown> {
    const attempt = (): Promise<unknown> => read(`/repos/${name}`).catch(expecting(403, 404));
    const found = (await attempt()) ?? (await readUser().then(attempt));
    if (!found) await readUser();
    return found;
  }

  const user = await readUser();
  const roleByRepository = new Map<string, Role | undefined>();
  const roles: Person['roles'] = {};
  for (const [queue, settings] of Object.entries(queues)) {
    const name = repositoryOf(config, settings);
    if (!name) continue;
    if (!roleByRepository.has(name)) {
      const repository = Repository.optional().parse(await readRepository(name));
      roleByRepository.set(name, repository && roleFrom(config, repository));
    }
    const role = roleByRepository.get(name);
    if (role) roles[queue] = role;
  }
  if (Object.keys(roles).length > 0) return { name: user.login, roles };
  throw new UserError(
    'unauthorized',
    roleByRepository.size === 0
      ? `No queue's repository is on ${config.url}, so nobody has a role. Set signIn.repo.`
      : `${user.login} has no access on ${providerName(config)} to the repository of any queue.`,
  );
}
