import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type CiConfig, resolveFrom, resolveVariables } from '@landq/config';
import { ACCOUNTS_FILE, accountsWithHome, homesOf } from './home/home';
import { globalNpmSettings } from './home/registries';
import { isWithin, realPathOf } from './paths';
import type { Confinement } from './confine/launch';
import { machineSockets } from './confine/mounts';
import type { WorkArea } from './work-area';

/** What all of a worker's workspaces have in common. */
export interface WorkspaceHost {
  area: WorkArea;
  /** landq's own files and folders, which no setting opens. */
  hidden: string[];
  /** The folder of the config file, which is often a person's own clone. */
  configFolder: string;
  /** landq's environment, without the secrets that the config names. */
  userEnv: NodeJS.ProcessEnv;
}

/** What the commands in one workspace are given. Paths are absolute. */
export interface Access {
  sandbox: Confinement['mode'];
  env: Record<string, string>;
  /** More variables, whose values no log may show. */
  secrets: Record<string, string>;
  readable: string[];
  writable: string[];
  hostPorts: number[];
  /** Whether downloads and set-ups may use the user's credentials. A fork's may not. */
  isTrusted: boolean;
  /** The URL of the remote, which commands may fetch from and may not push to. */
  origin?: string;
}

/** The access that a section of the config gives. */
export function accessFor(
  { configFolder }: WorkspaceHost,
  section: Pick<CiConfig, 'sandbox' | 'env' | 'readable' | 'writable' | 'hostPorts'>,
  { isTrusted }: Pick<Access, 'isTrusted'>,
): Access {
  const { sandbox = 'auto', readable = [], writable = [], hostPorts = [] } = section;
  const { plain, secret } = resolveVariables(section.env);
  const absolute = (paths: string[]): string[] => paths.map((path) => resolveFrom(configFolder, path));
  return {
    sandbox,
    env: plain,
    secrets: isTrusted ? secret : {},
    readable: absolute(readable),
    writable: absolute(writable),
    hostPorts,
    isTrusted,
  };
}

type Rules = ReturnType<Confinement['rules']>;

const each = <const Kind>(kind: Kind, paths: string[]): { kind: Kind; path: string }[] =>
  paths.map((path) => ({ kind, path }));

/** /run holds the sockets of services such as Docker. The files of /etc matter if landq runs as root. */
const PRIVATE_PATHS = ['/home', '/root', '/run', '/etc/shadow', '/etc/ssl/private', '/etc/landq'];
const PRIVATE_FOLDER_VARIABLES = [
  'XDG_CONFIG_HOME',
  'XDG_DATA_HOME',
  'XDG_RUNTIME_DIR',
  'GNUPGHOME',
  'CARGO_HOME',
];

/** These may be links that lead out of the home. */
const CREDENTIALS_IN_HOME = [
  '.ssh',
  '.gnupg',
  '.aws',
  '.kube',
  '.config',
  '.netrc',
  '.npmrc',
  '.git-credentials',
];

/** A remote on this machine may have a work tree, and a config that names other remotes with their passwords. */
function rulesForRemote(origin = ''): Rules {
  const path = origin.startsWith('file://') ? fileURLToPath(origin) : origin;
  const gitDir = [join(path, '.git'), path, `${path}.git`].find((dir) => isAbsolute(dir) && existsSync(dir));
  return gitDir ? [...each('readable', [gitDir]), { kind: 'new file', path: join(gitDir, 'config') }] : [];
}

/** Whether commands can reach a service such as Docker, which may read their files from outside the sandbox. */
export function opensSocket({ hidden, area }: WorkspaceHost, { readable, writable }: Access): boolean {
  const real = (paths: string[]): string[] => paths.flatMap((path) => realPathOf(path) ?? []);
  const isIn = (socket: string, folders: string[]): boolean =>
    real(folders).some((folder) => isWithin(socket, folder));
  const opened = [...readable, ...writable];
  if (opened.length === 0) return false;
  return real(machineSockets()).some(
    (socket) => isIn(socket, opened) && !isIn(socket, [...hidden, area.shared]),
  );
}

/** The rules for a program that acts as landq's user. It sees all but landq's own files. */
export const userRules = ({ hidden, area }: WorkspaceHost): Rules => [
  { kind: 'readable', path: '/dev/shm' },
  ...each('hidden', [...hidden, area.shared]),
];

/** The rules for a change's code. It sees the system, `tools`, and what the config opens. */
export function commandRules(host: WorkspaceHost, access: Access, tools: string[], home: string): Rules {
  const { userEnv, configFolder, hidden, area } = host;
  const { readable, writable, origin } = access;
  const isOpened = (path: string): boolean => [...readable, ...writable].some((open) => isWithin(path, open));
  const privateFolders = PRIVATE_FOLDER_VARIABLES.flatMap((name) => userEnv[name] || []);
  const clonesSecrets = ['.env', '.env.local', '.git/config'].map((name) => join(configFolder, name));
  // The sandbox has its own /proc and /dev.
  const sockets = machineSockets().filter((path) => !/^\/(proc|dev)\//.test(path));
  const homes = homesOf(userEnv);
  const credentials = homes.flatMap((folder) => CREDENTIALS_IN_HOME.map((name) => join(folder, name)));
  return [
    ...each('tool', tools),
    ...each('hidden', [...PRIVATE_PATHS, ...privateFolders]),
    ...each(
      'hidden',
      [...credentials, ...clonesSecrets, ...sockets].filter((path) => !isOpened(path)),
    ),
    ...each('new folder', ['/tmp', '/var/tmp', ...homes]),
    ...each(
      'new file',
      homes.flatMap((folder) => globalNpmSettings(userEnv, folder)),
    ),
    { kind: 'new file', path: ACCOUNTS_FILE, text: accountsWithHome(home) },
    ...each('readable', readable),
    ...each('writable', writable),
    ...rulesForRemote(origin),
    ...each('hidden', [...hidden, area.shared]),
  ];
}
