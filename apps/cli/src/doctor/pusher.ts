import { execFile } from 'node:child_process';
import type { QueueConfig } from '@landq/config';
import { gitUsesToken, type Pusher } from '@landq/forges';
import { tryGit } from '@landq/git';

/** The arguments with which ssh reaches a remote, if git would use ssh for it. */
function sshArguments(url: string): string[] | undefined {
  if (/^(git\+)?ssh:\/\//.test(url) && URL.canParse(url)) {
    const { username, hostname, port } = new URL(url);
    return [...(port ? ['-p', port] : []), '--', username ? `${username}@${hostname}` : hostname];
  }
  const host = /^([^/:]+):(?!\/\/)/.exec(url)?.[1];
  return host === undefined ? undefined : ['--', host];
}

async function sshCommand(): Promise<string> {
  const { GIT_SSH_COMMAND, GIT_SSH } = process.env;
  const configured = GIT_SSH_COMMAND || (await tryGit(['config', 'core.sshCommand'])).stdout.trim();
  return configured || (GIT_SSH ? '"$GIT_SSH"' : 'ssh');
}

/** Both forges answer an ssh login that gives no command with a greeting, which names the key's owner. */
export function pusherIn(greeting: string): Pusher {
  if (/\bHi [\w.-]+\/[\w.-]+!|with the deploy key/.test(greeting)) return { isDeployKey: true };
  return { account: /\bHi (?:there, )?([\w.-]+)!/.exec(greeting)?.[1] };
}

/** Finds out who git pushes as. It returns nothing if that is landq's own account on the forge, `login`. */
export async function findPusher(
  { repo, remoteTimeout }: QueueConfig,
  login: string,
): Promise<Pusher | undefined> {
  if (gitUsesToken(repo)) return undefined;
  const target = sshArguments(repo);
  if (!target) return {};
  const args = ['-c', `${await sshCommand()} "$@"`, 'ssh', '-T', '-o', 'BatchMode=yes', ...target];
  // The login ends with an error code even when it works.
  const greeting = await new Promise<string>((resolve) =>
    execFile('sh', args, { timeout: remoteTimeout }, (_, stdout, stderr) =>
      resolve(stdout + stderr),
    ).stdin?.end(),
  );
  const pusher = pusherIn(greeting);
  return pusher.account?.toLowerCase() === login.toLowerCase() ? undefined : pusher;
}
