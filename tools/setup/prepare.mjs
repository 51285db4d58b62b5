// npm's `prepare`: builds what the package ships, for `npm pack` and for an install from a git URL.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const isSet = (option) => process.env[`npm_config_${option}`] === 'true';

if (isSet('global') && !isSet('install_links') && /git-clone\w+$/.test(process.cwd())) {
  console.error(
    'npm would link landq to a clone that it then deletes. Run: npm install --global --install-links URL',
  );
  process.exit(1);
}

// For `npm install --global`, npm hands its own settings down to the clone, and so installs no build tools there.
const env = {
  ...process.env,
  npm_config_global: 'false',
  npm_config_location: 'project',
  npm_config_dry_run: 'false',
};
delete env.npm_config_prefix;

function npm(...args) {
  // To stderr, since scripts read the tarball's name from the output of `npm pack`.
  const { status } = spawnSync('npm', args, { env, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

// `npm ci` runs this too. It is for a checkout, whose own scripts build what they need.
// npm 10 runs it for `npm pack` even when told to ignore scripts.
if (process.env.npm_command !== 'ci' && !isSet('ignore_scripts')) {
  if (!existsSync('node_modules/nx'))
    npm('ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
  npm('run', '--silent', 'build', '--', '--projects=cli,dashboard,pod');
}
