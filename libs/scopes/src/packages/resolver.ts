import { isBuiltin } from 'node:module';
import { posix } from 'node:path';
import type { PathsMatcher } from 'get-tsconfig';
import { prefixesOf } from '../graph';
import { packageNameOf } from './manifest';
import { folderOwning, type PackageSet } from './package-set';
import { aliasMatcherOf, type Tsconfig } from './tsconfig';

/** A package of the workspace, a file that is in no package, or an installed package. */
export type Target = `${'package' | 'file' | 'installed'} ${string}`;

/** Tells what an import leads to. It needs no list of files, since the package that holds a path is enough. */
export class Resolver {
  private readonly names: Set<string>;
  private readonly aliasesByFolder = new Map<string, PathsMatcher[]>();
  /** Two resolvers with the same key give the same answers. */
  readonly key: string;

  constructor(
    private readonly packages: PackageSet,
    tsconfigs: Tsconfig[],
  ) {
    this.names = new Set(packages.names.values());
    for (const config of tsconfigs) {
      const matcher = aliasMatcherOf(config);
      const others = this.aliasesByFolder.get(config.folder) ?? [];
      if (matcher) this.aliasesByFolder.set(config.folder, [...others, matcher]);
    }
    const aliases = tsconfigs.map(({ folder, baseUrl, aliases }) => [folder, baseUrl, aliases]);
    this.key = JSON.stringify([[...packages.names], aliases]);
  }

  /** A file goes by its path without `index` or extensions, as an import may leave those out. */
  holderOf(path: string): Target {
    const name = this.packages.names.get(folderOwning(this.packages, path) ?? '');
    return name
      ? `package ${name}`
      : `file ${posix.resolve('/', path).replace(/\/$|(\/index)?((?<!\/)\.[^/]*)?$/, '')}`;
  }

  /** What a path from the top leads to. One with a `*` may lead into every package that fits its start. */
  targetsAt(path: string): Target[] {
    const [start = '', rest] = path.split('*');
    const fitting = [...(rest === undefined ? [] : this.packages.names)].filter(([folder]) =>
      folder.startsWith(start),
    );
    return [this.holderOf(start), ...fitting.map(([, name]): Target => `package ${name}`)];
  }

  targetsOf(importer: string, specifier: string): Target[] {
    const folder = posix.dirname(importer);
    const plain = specifier.replace(/^~(?=[@\w])|\?.*/g, '');
    if (plain.startsWith('.')) return this.targetsAt(posix.join(folder, plain));

    // Which tsconfig applies depends on the tool, so all those above the file count.
    const aliased = [...prefixesOf(folder), '.']
      .flatMap((above) => this.aliasesByFolder.get(above) ?? [])
      .flatMap((match) => match(plain))
      .flatMap((path) => this.targetsAt(path.slice(1)));
    const name = packageNameOf(plain);
    const [start = '', rest] = name.split('*');
    if (rest !== undefined) {
      const fitting = [...this.names].filter((each) => start !== '' && each.startsWith(start));
      return [...aliased, ...fitting.map((each): Target => `package ${each}`)];
    }
    if (this.names.has(name)) return [...aliased, `package ${name}`];
    return isBuiltin(plain) ? aliased : [...aliased, `installed ${name}`];
  }
}
