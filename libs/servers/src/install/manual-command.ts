import which from 'which';
import type { Kind } from '../programs';

const COMMANDS = [
  { tool: 'apt-get', install: 'sudo apt-get install', mysql: 'mariadb-server', redis: 'redis-server' },
  { tool: 'dnf', install: 'sudo dnf install', mysql: 'mariadb-server', redis: 'redis' },
  { tool: 'pacman', install: 'sudo pacman -S', mysql: 'mariadb', redis: 'valkey' },
  { tool: 'zypper', install: 'sudo zypper install', mysql: 'mariadb', redis: 'redis' },
  { tool: 'apk', install: 'sudo apk add', mysql: 'mariadb', redis: 'redis' },
] as const;
const BREW = { install: 'brew install', mysql: 'mariadb', redis: 'redis' };

/** Returns the command that a user can run to install these servers on this machine. */
export function installCommand(kinds: Kind[], env: NodeJS.ProcessEnv): string {
  const present = COMMANDS.find(({ tool }) => which.sync(tool, { path: env.PATH, nothrow: true }));
  const command = present ?? (process.platform === 'darwin' ? BREW : COMMANDS[0]);
  return [command.install, ...kinds.map((kind) => command[kind])].join(' ');
}
