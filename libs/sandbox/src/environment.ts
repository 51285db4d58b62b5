const LOCALE = /^(LANG|LANGUAGE|LC_[A-Z]+|TZ)$/;
const PROXY = /^(https?|all|no)_proxy$/i;

/** Each of these names a file or a folder of certificates. */
const CERTIFICATES = [
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'NIX_SSL_CERT_FILE',
  'NODE_EXTRA_CA_CERTS',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'GIT_SSL_CAPATH',
  'PIP_CERT',
  'CARGO_HTTP_CAINFO',
];

/** Each of these names a folder that holds a toolchain, and no credential. */
const TOOLCHAIN_FOLDERS = [
  'JAVA_HOME',
  'GOROOT',
  'DOTNET_ROOT',
  'ANDROID_HOME',
  'SDKROOT',
  'DEVELOPER_DIR',
  'RUSTUP_HOME',
  'PYENV_ROOT',
  'RBENV_ROOT',
  'NVM_DIR',
  'VOLTA_HOME',
  'ASDF_DIR',
  'ASDF_DATA_DIR',
  'MISE_DATA_DIR',
];

const OTHERS = ['PATH', 'LD_LIBRARY_PATH', 'RUSTUP_TOOLCHAIN', 'PYENV_VERSION', 'RBENV_VERSION'];

/** Whether a toolchain may need this variable in order to start. Commands inherit no other from landq. */
export const isInherited = (name: string): boolean =>
  LOCALE.test(name) ||
  PROXY.test(name) ||
  [CERTIFICATES, TOOLCHAIN_FOLDERS, OTHERS].some((names) => names.includes(name));

export const inheritedFrom = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => isInherited(name)));

/** The files and folders that the inherited variables point at. */
export const pathsNamedBy = (env: NodeJS.ProcessEnv): string[] =>
  [...CERTIFICATES, ...TOOLCHAIN_FOLDERS, 'LD_LIBRARY_PATH'].flatMap((name) => env[name]?.split(':') ?? []);

export const proxiesIn = (env: NodeJS.ProcessEnv): string[] =>
  Object.entries(env).flatMap(([name, value]) =>
    value && PROXY.test(name) && !/^no_/i.test(name) ? value.replace(/^(?!\w+:\/\/)/, 'http://') : [],
  );
