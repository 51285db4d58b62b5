import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Kind, Product } from '../programs';

export interface InstallJob {
  tool: string;
  packages: string[];
  prefix: string;
  /** A temporary folder, which is removed after the install. */
  scratch: string;
  run(file: string, args: string[]): Promise<void>;
}

/** A program that the sandbox needs. */
export type Tool = 'bubblewrap' | 'pasta';

export interface Offer {
  product: Product | Tool;
  packages: string[];
}

/** One way to get a program without sudo. */
export interface Installer {
  name: string;
  tools: string[];
  intoCache: boolean;
  offers: Partial<Record<Kind | Tool, Offer>>;
  install(job: InstallJob): Promise<void>;
}

const SANDBOX_OFFERS: Record<Tool, Offer> = {
  bubblewrap: { product: 'bubblewrap', packages: ['bubblewrap'] },
  pasta: { product: 'pasta', packages: ['passt'] },
};

const condaForge: Installer = {
  name: 'conda-forge',
  tools: ['micromamba', 'mamba', 'conda'],
  intoCache: true,
  offers: {
    mysql: { product: 'MySQL', packages: ['mysql-server=8.4'] },
    redis: { product: 'Redis', packages: ['redis-server'] },
    ...SANDBOX_OFFERS,
  },
  install: ({ tool, packages, prefix, run }) =>
    run(tool, [
      'create',
      '--yes',
      '--prefix',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      ...packages,
    ]),
};

const apt: Installer = {
  name: 'apt',
  tools: ['apt-get'],
  intoCache: true,
  offers: {
    // The client package holds my_print_defaults, which mariadb-install-db calls.
    mysql: { product: 'MariaDB', packages: ['mariadb-server-core', 'mariadb-client-core'] },
    redis: { product: 'Redis', packages: ['redis-server', 'redis-tools'] },
    ...SANDBOX_OFFERS,
  },
  async install({ tool, packages, prefix, scratch, run }) {
    const [lists, archives, config] = [join(scratch, 'lists'), join(scratch, 'debs'), join(scratch, 'conf')];
    for (const folder of [lists, archives]) await mkdir(join(folder, 'partial'), { recursive: true });
    // The machine's update hooks would change system-wide state, so they are turned off.
    const hooks = ['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success'];
    await writeFile(config, hooks.map((hook) => `#clear APT::Update::${hook};\n`).join(''));
    const options = [
      `Dir::State::Lists=${lists}`,
      `Dir::State::extended_states=${join(scratch, 'states')}`,
      `Dir::Cache=${scratch}`,
      `Dir::Cache::Archives=${archives}`,
      `Dir::Log=${scratch}`,
      'Debug::NoLocking=true',
      'Acquire::Languages=none',
    ].flatMap((option) => ['-o', option]);
    const aptGet = (...args: string[]): Promise<void> => run(tool, ['-q', '-c', config, ...options, ...args]);

    // One broken source fails the update, though the others may have all that is needed.
    const updateFailure = await aptGet('update').catch((error: unknown) => error);
    // apt knows which packages the machine has, so it downloads only the dependencies that are missing.
    const flags = ['--yes', '--download-only', '--reinstall', '--no-install-recommends'];
    await aptGet('install', ...flags, ...packages).catch((error: unknown) => {
      throw updateFailure ?? error;
    });
    for (const name of await readdir(archives)) {
      if (name.endsWith('.deb')) await run('dpkg', ['-x', join(archives, name), prefix]);
    }
  },
};

const homebrew: Installer = {
  name: 'Homebrew',
  tools: ['brew'],
  intoCache: false,
  offers: {
    mysql: { product: 'MariaDB', packages: ['mariadb'] },
    redis: { product: 'Redis', packages: ['redis'] },
  },
  install: ({ tool, packages, run }) => run(tool, ['install', ...packages]),
};

/** Installers that write only to the cache folder are tried first. */
export const INSTALLERS = [condaForge, apt, homebrew];
