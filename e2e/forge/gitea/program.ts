import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { installedMarker, prefixFor } from '@landq/servers';
import which from 'which';

const prefix = prefixFor('gitea', 'conda-forge', process.env);
const INSTALL = [
  'create',
  '--yes',
  '--prefix',
  prefix,
  '--override-channels',
  '-c',
  'conda-forge',
  'gitea=1.25',
];

const onPath = (name: string): string | null => which.sync(name, { nothrow: true });
const installed = (): string | null =>
  onPath('gitea') ?? (existsSync(installedMarker(prefix)) ? join(prefix, 'bin/gitea') : null);
const installer = (): string | undefined =>
  ['micromamba', 'mamba', 'conda'].map(onPath).find(Boolean) ?? undefined;

export const NO_GITEA =
  'Gitea is not installed. Put gitea on the PATH, or micromamba, mamba or conda to install it with.';

export const giteaIsAtHand = (): boolean => Boolean(installed() ?? installer());

/** The machine's own Gitea, or else conda-forge's, installed into the cache folder. */
export async function provideGitea(): Promise<string> {
  const [found, tool] = [installed(), installer()];
  if (found) return found;
  if (!tool) throw new Error(NO_GITEA);
  process.stderr.write(`Installing Gitea through conda-forge into ${prefix}\n`);
  await rm(prefix, { recursive: true, force: true });
  await mkdir(dirname(prefix), { recursive: true });
  await promisify(execFile)(tool, INSTALL, { maxBuffer: Infinity });
  await writeFile(installedMarker(prefix), '');
  return join(prefix, 'bin/gitea');
}
