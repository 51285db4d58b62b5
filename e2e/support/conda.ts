import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { installedMarker, prefixFor } from '@landq/servers';
import which from 'which';

const installer = (): string | null | undefined =>
  ['micromamba', 'mamba', 'conda'].map((name) => which.sync(name, { nothrow: true })).find(Boolean);

/** Programs that tests need, which are installed from conda-forge into the cache folder. */
export class CondaPrograms {
  private readonly prefix: string;

  constructor(
    private readonly name: string,
    private readonly packages: string[],
  ) {
    this.prefix = prefixFor(name, 'conda-forge', process.env);
  }

  get areAtHand(): boolean {
    return existsSync(installedMarker(this.prefix)) || Boolean(installer());
  }

  /** Installs them if need be, and returns their folder. */
  async provide(): Promise<string> {
    const { name, prefix, packages } = this;
    if (!existsSync(installedMarker(prefix))) {
      const tool = installer();
      if (!tool) throw new Error(`Install micromamba, mamba or conda, which the tests get ${name} with.`);
      process.stderr.write(`Installing ${name} through conda-forge into ${prefix}\n`);
      await rm(prefix, { recursive: true, force: true });
      await mkdir(dirname(prefix), { recursive: true });
      const create = ['create', '--yes', '--prefix', prefix, '--override-channels', '-c', 'conda-forge'];
      await promisify(execFile)(tool, [...create, ...packages], { maxBuffer: Infinity });
      await writeFile(installedMarker(prefix), '');
    }
    return join(prefix, 'bin');
  }
}
