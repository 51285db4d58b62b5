import { posix } from 'node:path';
import type { Clone } from '@landq/git';
import { createPathsMatcher, type PathsMatcher } from 'get-tsconfig';
import { z } from 'zod';
import { filesAt } from '../edits';
import { packageNameOf, parseBlob, parseLooseJson } from './manifest';
import type { PackageSet } from './package-set';

const Paths = z.array(z.string()).nullish();
const File = z.object({
  extends: z.union([z.string().transform((one) => [one]), z.array(z.string())]).default([]),
  references: z.array(z.object({ path: z.string() })).nullish(),
  files: Paths,
  include: Paths,
  compilerOptions: z
    .object({
      baseUrl: z.string().nullish(),
      paths: z.record(z.string(), z.array(z.string())).nullish(),
      rootDirs: Paths,
      typeRoots: Paths,
      types: Paths,
    })
    .nullish(),
});

/** One tsconfig with all that it extends. Its paths are from the top of the repository. */
export interface Tsconfig {
  folder: string;
  baseUrl?: string;
  /** Its `paths`, and the folder of the file that gives them. */
  aliases?: { folder: string; paths: Record<string, string[]> };
  /** The files that it extends, and the projects that it refers to. */
  reads: string[];
  /** The lists that replace those of a file that it extends. `types` names packages, and the others name paths. */
  inherited: Partial<Record<'files' | 'include' | 'rootDirs' | 'typeRoots' | 'types', string[]>>;
}

/** The files that `extends` may mean. There are none for an installed package, which the lockfile covers. */
function candidatesFor({ names, manifests }: PackageSet, folder: string, specifier: string): string[] {
  const spellings = (path: string): string[] => [path, `${path}.json`, `${path}/tsconfig.json`];
  if (specifier.startsWith('.')) return spellings(posix.join(folder, specifier));
  const name = packageNameOf(specifier);
  const [home] = [...names].find(([, its]) => its === name) ?? [];
  if (!home) return [];
  const subpath = specifier.replace(name, '.');
  const exports = manifests.get(home)?.exports;
  const exported = z.record(z.string(), z.unknown()).safeParse(exports).data?.[subpath] ?? exports;
  return [exported, subpath].flatMap((path) =>
    typeof path === 'string' ? spellings(posix.join(home, path)) : [],
  );
}

async function read(
  clone: Clone,
  packages: PackageSet,
  [path, blob]: [string, string],
  chain: string[],
): Promise<Tsconfig> {
  if (chain.includes(path)) throw new Error(`${path} extends itself`);
  const file = await clone.remember(`tsconfig ${blob}`, () =>
    parseBlob(clone, path, blob, (text) => File.parse(parseLooseJson(text.trim() || '{}'))),
  );
  const folder = posix.dirname(path);
  const configDir = posix.dirname(chain[0] ?? path);
  const config: Tsconfig = { folder: configDir, reads: [], inherited: {} };

  for (const specifier of file.extends) {
    const candidates = candidatesFor(packages, folder, specifier);
    if (candidates.every((each) => /^\.\.\/|(^|\/)node_modules\//.test(each))) continue;
    const blobs = candidates.some((each) => packages.blobs.has(each))
      ? packages.blobs
      : await clone.remember(`files ${packages.tree} ${candidates}`, () =>
          filesAt(
            clone,
            packages.tree,
            candidates.map((each) => `:(literal)${each}`),
          ),
        );
    const found = candidates.find((each) => blobs.has(each));
    // A framework such as Nuxt generates one inside the package.
    if (!found && /^\.\/|^\.\.\/\.\w/.test(specifier)) continue;
    if (!found) throw new Error(`${path} extends ${specifier}, which is not in the repository`);
    const base = await read(clone, packages, [found, blobs.get(found) ?? ''], [...chain, path]);
    config.baseUrl = base.baseUrl ?? config.baseUrl;
    config.aliases = base.aliases ?? config.aliases;
    config.reads.push(found, ...base.reads);
    Object.assign(config.inherited, base.inherited);
  }

  const { baseUrl, paths, rootDirs, typeRoots, types } = file.compilerOptions ?? {};
  const fromTop = (entry: string): string =>
    posix.join(entry.startsWith('${configDir}') ? configDir : folder, entry.replace('${configDir}', '.'));
  if (baseUrl) config.baseUrl = fromTop(baseUrl);
  if (paths) config.aliases = { folder, paths };
  if (types) config.inherited.types = types;
  for (const [key, list] of Object.entries({ files: file.files, include: file.include, rootDirs, typeRoots }))
    if (list) Object.assign(config.inherited, { [key]: list.map(fromTop) });
  // References are not inherited.
  if (chain.length === 0) config.reads.push(...(file.references ?? []).map((other) => fromTop(other.path)));
  return config;
}

/** Reads every tsconfig and jsconfig. It throws if one at the top of a package or of the repository cannot be resolved. */
export async function tsconfigsIn(clone: Clone, packages: PackageSet): Promise<Tsconfig[]> {
  const configs: Tsconfig[] = [];
  for (const [path, blob] of packages.blobs) {
    if (!/(^|\/)[jt]sconfig[^/]*\.json$/.test(path)) continue;
    const folder = posix.dirname(path);
    try {
      configs.push(await read(clone, packages, [path, blob], []));
    } catch (error) {
      if (folder === '.' || packages.names.has(folder)) throw error;
      // One that lies deeper is often a template or a test's fixture. Its package is taken to read all others.
      configs.push({ folder, reads: ['*'], inherited: {} });
    }
  }
  return configs;
}

/** Returns a function that gives the paths that a specifier may stand for, as absolute paths in the repository. */
export function aliasMatcherOf({ folder, baseUrl, aliases }: Tsconfig): PathsMatcher | null {
  const base = posix.join('/', baseUrl ?? aliases?.folder ?? folder);
  const absolute = (target: string): string =>
    posix.resolve(base, target.replace('${configDir}', posix.join('/', folder)));
  const paths = Object.entries(aliases?.paths ?? {}).map(([alias, targets]) => [
    alias,
    targets.map((target) => `.${absolute(target)}`),
  ]);
  // TypeScript tries `baseUrl` where no alias matches.
  const fallback = baseUrl === undefined ? {} : { '*': [`.${absolute('*')}`] };
  const compilerOptions = { paths: { ...fallback, ...Object.fromEntries(paths) }, baseUrl: '.' };
  return baseUrl || aliases
    ? createPathsMatcher({ path: '/tsconfig.json', config: { compilerOptions } })
    : null;
}
