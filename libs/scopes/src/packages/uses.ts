import { posix } from 'node:path';
import type { Clone } from '@landq/git';
import { EMPTY_TREE, editsBetween } from '../edits';
import { ImportScanner } from '../imports/scanner';
import { specifiersInManifest } from './manifest';
import { folderOwning, type PackageSet } from './package-set';
import { Resolver, type Target } from './resolver';
import { tsconfigsIn } from './tsconfig';

/** What a package's files use, whether or not its manifest lists it. */
export interface Uses {
  packages: string[];
  installed: string[];
}

/** What each file of a tree imports from outside its own package. */
interface Scan {
  tree: string;
  resolverKey: string;
  byFile: Map<string, { holder: Target; targets: Target[] }>;
}

/** Tools find these settings at the top by themselves, and apply them to every package. */
const SHARED_SETTINGS = /^([^/]+\.config|\.[^/]+rc)\.\w+$/;

/** Follows the imports of a workspace. After the first tree, it reads only the files that differ from the last one. */
export class UseFinder {
  private readonly scanner: ImportScanner;
  private last?: Scan;

  constructor(private readonly clone: Clone) {
    this.scanner = new ImportScanner(clone);
  }

  /** Returns what each package uses, by its name. */
  async usesIn(packages: PackageSet): Promise<Map<string, Uses>> {
    const tsconfigs = await tsconfigsIn(this.clone, packages);
    const resolver = new Resolver(packages, tsconfigs);
    const edges = new Map<Target, Set<Target>>();
    function add(holder: Target, targets: Target[]): void {
      const known = edges.get(holder) ?? new Set();
      for (const target of targets) known.add(target);
      edges.set(holder, known);
    }

    const shared: Target[] = [];
    for (const [path, { holder, targets }] of (await this.scan(packages.tree, resolver)).byFile) {
      add(holder, targets);
      if (SHARED_SETTINGS.test(path)) shared.push(holder);
    }
    for (const { folder, reads, inherited } of tsconfigs) {
      const path = posix.join(folder, 'tsconfig.json');
      // One in no package counts only for the packages that extend it, and their own `reads` have that.
      if (!folderOwning(packages, path)) continue;
      const { types = [], ...paths } = inherited;
      add(resolver.holderOf(path), [
        ...[...reads, ...Object.values(paths).flat()].flatMap((read) => resolver.targetsAt(read)),
        ...types.flatMap((type) => resolver.targetsOf(path, type)),
      ]);
    }

    const uses = new Map<string, Uses>();
    for (const [folder, name] of packages.names) {
      const reached = new Set([
        ...shared,
        ...(edges.get(`package ${name}`) ?? []),
        ...specifiersInManifest(packages.manifests.get(folder)).flatMap((specifier) =>
          resolver.targetsOf(`${folder}/package.json`, specifier),
        ),
      ]);
      // A file in no package is no scope, so its imports count for the packages that import it.
      for (const target of reached)
        if (target.startsWith('file ')) for (const next of edges.get(target) ?? []) reached.add(next);
      const named = (kind: string): string[] =>
        [...reached].filter((target) => target.startsWith(kind)).map((target) => target.slice(kind.length));
      uses.set(name, {
        packages: named('package ').filter((its) => its !== name),
        installed: named('installed '),
      });
    }
    return uses;
  }

  private async scan(tree: string, resolver: Resolver): Promise<Scan> {
    const base = this.last?.resolverKey === resolver.key ? this.last : undefined;
    // The last tree may have been pruned from the clone, so a failure must not be met twice.
    this.last = undefined;
    const byFile = new Map(base?.byFile);
    for (const edit of await editsBetween(this.clone, base?.tree ?? EMPTY_TREE, tree)) {
      const holder = resolver.holderOf(edit.path);
      const targets = (await this.scanner.importsOf(edit))
        .flatMap((specifier) => resolver.targetsOf(edit.path, specifier))
        .filter((target) => target !== holder);
      if (targets.length > 0) byFile.set(edit.path, { holder, targets });
      else byFile.delete(edit.path);
    }
    this.last = { tree, resolverKey: resolver.key, byFile };
    return this.last;
  }
}
