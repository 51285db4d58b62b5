import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { TargetCheckout } from '../target-checkout';

// Install scripts are skipped, since reading the graph does not need them. The first row whose files all
// exist is used.
const INSTALLERS = [
  { files: ['pnpm-lock.yaml'], command: 'pnpm install --frozen-lockfile --ignore-scripts --prod=false' },
  { files: ['yarn.lock', '.yarnrc.yml'], command: 'yarn install --immutable --mode=skip-build' },
  { files: ['yarn.lock'], command: 'yarn install --frozen-lockfile --ignore-scripts --production=false' },
  { files: ['bun.lock'], command: 'bun install --frozen-lockfile --ignore-scripts' },
  { files: ['bun.lockb'], command: 'bun install --frozen-lockfile --ignore-scripts' },
  { files: ['package-lock.json'], command: 'npm ci --ignore-scripts --include=dev --no-audit --no-fund' },
];
const INSTALL_MS = 15 * 60_000;

/** Installs the packages in `dir`, unless they were already installed from the same lockfile. */
export async function installPackages(dir: string, checkout: TargetCheckout): Promise<void> {
  const installer = INSTALLERS.find(({ files }) => files.every((file) => existsSync(join(dir, file))));
  const modules = join(dir, 'node_modules');
  // If node_modules is a link, it points at packages outside this checkout, which an install would delete.
  if (!installer || (await lstat(modules).catch(() => undefined))?.isSymbolicLink()) return;

  const hash = createHash('sha256');
  for (const file of installer.files) hash.update(await readFile(join(dir, file)));
  const wanted = hash.digest('hex');
  const stamp = join(modules, '.landq-lockfile');
  if (wanted === (await readFile(stamp, 'utf8').catch(() => undefined))) return;

  await rm(stamp, { force: true });
  const { command } = installer;
  const name = command.split(' ', 2).join(' ');
  await checkout.run({ name, command, method: 'install', timeoutMs: INSTALL_MS });
  if (existsSync(modules)) await writeFile(stamp, wanted);
}
