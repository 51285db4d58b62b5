import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where `landq login` keeps its sessions. Sandboxes hide it. */
export const loginsFile = (): string =>
  join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'landq', 'logins.json');
