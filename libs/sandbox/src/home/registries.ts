import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from '../paths';

/** Where package managers keep the addresses of registries and their credentials, under a home folder. */
const SETTINGS_FILES = [
  '.npmrc',
  '.yarnrc',
  '.yarnrc.yml',
  '.bunfig.toml',
  '.config/pnpm/rc',
  '.config/pnpm/auth.ini',
  '.config/pnpm/config.yaml',
  '.config/pip/pip.conf',
  '.pip/pip.conf',
  '.config/uv/uv.toml',
  '.config/pypoetry/config.toml',
  '.config/pypoetry/auth.toml',
  '.cargo/config.toml',
  '.cargo/credentials.toml',
  '.config/go/env',
  '.m2/settings.xml',
  '.bundle/config',
];

const REGISTRY_VARIABLE =
  /^(npm_config_registry|YARN_NPM_REGISTRY_SERVER|COREPACK_(NPM_REGISTRY|INTEGRITY_KEYS)|PIP_(EXTRA_)?INDEX_URL|UV_(DEFAULT_)?INDEX(_URL)?|GOPROXY|GOPRIVATE)$/i;
/** A settings file may take a token from the environment, as `${NAME}`, `$NAME` or Maven's `${env.NAME}`. */
const REFERENCE = /\$\{?(?:env\.)?([A-Za-z_]\w*)/g;
/** A setting whose name says that it is a credential, in INI, TOML, YAML or XML. */
const CREDENTIAL =
  /(?:auth|token|password|passphrase|ident)(?:["']?[ \t]*[=:>]|" )[ \t]*["']?([^\s"'<>]{6,})/gi;
const LOGIN_IN_URL = /\w+:\/\/[^\s/@]+@[^\s"'<>]+/g;
/** The lines of `.npmrc` that say where packages come from and how they are resolved. */
const PUBLIC_NPM_SETTING =
  /^\s*((@[\w.-]+:)?registry|ca(file|\[\])?|strict-ssl|(https-|no)?proxy|nodedir|legacy-peer-deps)\s*=(?!.*:\/\/[^/]*@)/;

/** The same for pip, which a job's own command may call. */
const PUBLIC_PIP_SETTING =
  /^(\[(global|install)\]\s*$|((extra-)?index-url|find-links|no-index|trusted-host|cert)\s*=(?!.*(:\/\/[^/]*@|\?)))/;
const PIP_SETTINGS = '.config/pip/pip.conf';

/** The user's settings for package registries. Files are keyed by their path under the home folder. */
export interface Registries {
  /** With credentials. Only a set-up gets these. */
  files: Map<string, string>;
  env: NodeJS.ProcessEnv;
  /** With no credential. Without them, a command would take a private package's name to the public registry. */
  publicFiles: Map<string, string>;
  secrets: string[];
  urls: string[];
  certificates: string[];
}

function textOf(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return undefined;
  }
}

/** A Node that is installed in the home, as by nvm, keeps npm's global settings beside its programs. */
export const globalNpmSettings = ({ PATH = '' }: NodeJS.ProcessEnv, home: string): string[] =>
  PATH.split(':')
    .filter((folder) => isWithin(folder, home))
    .map((folder) => join(folder, '../etc/npmrc'));

export function readRegistries(userEnv: NodeJS.ProcessEnv, home: string): Registries {
  const files = new Map<string, string>();
  for (const name of SETTINGS_FILES) {
    const moved = name === '.npmrc' && userEnv.NPM_CONFIG_USERCONFIG;
    const text = textOf(moved || join(home, name));
    if (text !== undefined) files.set(name, text);
  }
  const global = globalNpmSettings(userEnv, home).flatMap((file) => textOf(file) ?? []);
  if (global.length > 0) files.set('.npmrc', [...global, files.get('.npmrc') ?? ''].join('\n'));
  const inFiles = [...files.values()].join('\n');
  const referenced = [...inFiles.matchAll(REFERENCE)].map(([, name]) => name);
  const env = Object.fromEntries(
    Object.entries(userEnv).filter(
      ([name]) => name !== 'HOME' && (REGISTRY_VARIABLE.test(name) || referenced.includes(name)),
    ),
  );
  const expand = (text: string): string =>
    text.replace(/\$\{(?:env\.)?(\w+)\}|\$(\w+)/g, (whole, braced, bare) => env[braced ?? bare] ?? whole);
  const everything = [expand(inFiles), ...Object.values(env)].join('\n');

  const registry = userEnv.npm_config_registry ?? userEnv.NPM_CONFIG_REGISTRY;
  const publicLines = `${files.get('.npmrc') ?? ''}\n${registry ? `registry=${registry}` : ''}`
    .split(/\r?\n/)
    .filter((line) => PUBLIC_NPM_SETTING.test(line) && !line.includes('${'));
  const pipIndex = userEnv.PIP_INDEX_URL && `[global]\nindex-url = ${userEnv.PIP_INDEX_URL}`;
  const pipLines = (pipIndex || (files.get(PIP_SETTINGS) ?? files.get('.pip/pip.conf') ?? ''))
    .split(/\r?\n/)
    .filter((line) => PUBLIC_PIP_SETTING.test(line));
  const publicFiles = Object.entries({ '.npmrc': publicLines, [PIP_SETTINGS]: pipLines });
  return {
    files,
    env,
    publicFiles: new Map(
      publicFiles.flatMap(([name, lines]) => (lines.length > 0 ? [[name, `${lines.join('\n')}\n`]] : [])),
    ),
    secrets: [
      ...[...everything.matchAll(CREDENTIAL)].map(([, value]) => String(value)),
      ...(everything.match(LOGIN_IN_URL) ?? []),
    ],
    urls: everything.match(/https?:\/\/[^\s"'<>,]+/g) ?? [],
    certificates: publicLines.flatMap((line) => /^\s*cafile\s*=\s*"?(\/[^"]+)/.exec(line)?.[1]?.trim() ?? []),
  };
}
