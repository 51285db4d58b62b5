import { execFile, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PRESETS } from '@landq/agent-protocols';
import { installedMarker, prefixFor } from '@landq/servers';

const PACKAGES = Object.values(PRESETS).map((preset) => preset.package);

/** The words that run a command in a new network namespace, where loopback is the only interface. */
export const LOOPBACK_ONLY = [
  'unshare',
  ...(process.getuid?.() === 0 ? ['--net'] : ['--net', '--map-root-user']),
  ...['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'],
];

/** Says why the programs cannot be cut off from the network here, or returns nothing if they can. */
export function whyNotIsolated(): string | undefined {
  const [program = '', ...args] = LOOPBACK_ONLY;
  const { status, stderr, error } = spawnSync(program, [...args, 'true'], { encoding: 'utf8' });
  return status === 0 ? undefined : (error?.message ?? stderr.trim());
}

/** Installs the pinned programs into the cache folder, and returns the folder of their commands. */
export async function providePrograms(): Promise<string> {
  const prefix = prefixFor(
    'agents',
    createHash('sha1').update(PACKAGES.join()).digest('hex').slice(0, 8),
    process.env,
  );
  if (!existsSync(installedMarker(prefix))) {
    process.stderr.write(`Installing ${PACKAGES.join(', ')} into ${prefix}\n`);
    await mkdir(prefix, { recursive: true });
    // An install script would run with the network, so none is run.
    await promisify(execFile)('npm', [
      'install',
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
      '--prefix',
      prefix,
      ...PACKAGES,
    ]);
    await writeFile(installedMarker(prefix), '');
  }
  return join(prefix, 'node_modules/.bin');
}
