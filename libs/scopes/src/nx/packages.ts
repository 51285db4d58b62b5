import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Workshop } from '../workshop';

// Reading the graph needs no package's install script. The first row whose files all exist is used.
const INSTALLERS = [
  { files: ['pnpm-lock.yaml'], command: 'pnpm install --frozen-lockfile --ignore-scripts --prod=false' },
  { files: ['yarn.lock', '.yarnrc.yml'], command: 'yarn install --immutable --mode=skip-build' },
  { files: ['yarn.lock'], command: 'yarn install --frozen-lockfile --ignore-scripts --production=false' },
  { files: ['bun.lock'], command: 'bun install --frozen-lockfile --ignore-scripts' },
  { files: ['bun.lockb'], command: 'bun install --frozen-lockfile --ignore-scripts' },
  { files: ['package-lock.json'], command: 'npm ci --ignore-scripts --include=dev --no-audit --no-fund' },
];
const INSTALL_MS = 15 * 60_000;

/** Installs the checkout's packages, unless those there came from the same lockfile. */
export async function installPackages(checkout: string, workshop: Workshop): Promise<void> {
  const installer = INSTALLERS.find(({ files }) => files.every((file) => existsSync(join(checkout, file))));
  const modules = join(checkout, 'node_modules');
  // A link leads to someone else's packages, which an install would wipe.
  if (!installer || (await lstat(modules).catch(() => undefined))?.isSymbolicLink()) return;

  const hash = createHash('sha256');
  for (const file of installer.files) hash.update(await readFile(join(checkout, file)));
  const wanted = hash.digest('hex');
  const stamp = join(modules, '.landq-lockfile');
  if (wanted === (await readFile(stamp, 'utf8').catch(() => undefined))) return;

  await rm(stamp, { force: true });
  const { command } = installer;
  const name = command.split(' ', 2).join(' ');
  await workshop.run({ name, command, cwd: checkout, env: { CI: 'true' }, timeoutMs: INSTALL_MS });
  if (existsSync(modules)) await writeFile(stamp, wanted);
}
