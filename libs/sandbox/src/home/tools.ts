import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { globSync } from 'tinyglobby';
import { pathsNamedBy } from '../environment';
import { realPathOf } from '../paths';

/**
 * Where version managers keep their tools, under a home folder. Folders such as `.cargo` and `.local` are not
 * listed whole, because they also hold credentials.
 */
const TOOL_FOLDERS = [
  '.nvm',
  '.volta',
  '.nodenv',
  '.pyenv',
  '.rustup',
  '.rbenv',
  '.rvm',
  '.goenv',
  '.jenv',
  '.sdkman',
  '.asdf',
  '.tool-versions',
  '.local/share/fnm',
  '.local/share/mise',
  '.local/share/pipx',
  '.local/share/pypoetry/venv',
  '.local/share/uv/python',
  '.local/share/uv/tools',
];

/** Tools that others download on demand. Each version is listed by itself, so that a command can add another. */
const DOWNLOADED_TOOLS = [
  '.cache/node/corepack/v1/*/*',
  '.cache/ms-playwright/*',
  '.cache/Cypress/*',
  '.cache/puppeteer/*/*',
];
const ANY_ENTRY = { absolute: true, onlyFiles: false, expandDirectories: false };

/** What a program in PREFIX/bin loads from PREFIX. The rest of a prefix such as `~/.docker` may be private. */
const PREFIX_PARTS = ['lib', 'lib64', 'libexec', 'include', 'ssl', 'opt', 'Cellar', 'pyvenv.cfg'];

/** These are always visible, and have too many links to follow before each command. */
const SYSTEM_FOLDER = /^(\/usr)?\/s?bin$/;

function installationOf(folder: string): string[] {
  // A package's program loads the packages around it.
  const [packages] = /^.*?\/node_modules(?=\/|$)/.exec(folder) ?? [];
  if (packages) return [packages];
  if (!/^s?bin$/.test(basename(folder))) return [];
  return [folder, ...PREFIX_PARTS.map((part) => join(dirname(folder), part))];
}

/** The files and folders that a program needs in order to run. */
export function pathsOfProgram(file: string): string[] {
  const real = realPathOf(file);
  return real ? [file, ...installationOf(dirname(real))] : [];
}

/** Node looks for these in every folder above a script. */
function packagesAround(file: string): string[] {
  const folder = dirname(file);
  const here = ['node_modules', 'package.json'].map((name) => join(folder, name));
  return folder === file ? [] : [...here, ...packagesAround(folder)];
}

/** What a file that a command names needs. A script also gets the files beside it, and its packages. */
export function pathsOfScript(file: string): string[] {
  const real = realPathOf(file) ?? '';
  const isScript = /\.([cm]?[jt]s|py|rb|sh)$/.test(real);
  return [...pathsOfProgram(file), ...(isScript ? [dirname(real), ...packagesAround(real)] : [])];
}

function linksIn(folder: string): string[] {
  try {
    const entries = SYSTEM_FOLDER.test(folder) ? [] : readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
  } catch {
    // A PATH often lists folders that do not exist.
    return [];
  }
}

/** Everything that the tools on `env.PATH` need, wherever it is installed. */
export function toolPaths(env: NodeJS.ProcessEnv, homes: string[]): string[] {
  const folders = (env.PATH ?? '').split(':').filter(isAbsolute);
  const paths = [
    ...homes.flatMap((home) => TOOL_FOLDERS.map((folder) => join(home, folder))),
    ...homes.flatMap((cwd) =>
      DOWNLOADED_TOOLS.flatMap((pattern) => globSync(pattern, { cwd, ...ANY_ENTRY })),
    ),
    ...pathsNamedBy(env).filter(isAbsolute),
    ...folders.flatMap((folder) => [
      folder,
      ...installationOf(realPathOf(folder) ?? folder),
      ...linksIn(folder).flatMap(pathsOfProgram),
    ]),
  ];
  return [...new Set(paths.map((path) => resolve(path)))].filter((path) => existsSync(path));
}
