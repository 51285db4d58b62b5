import { posix } from 'node:path';
import { messageOf } from '@landq/faults';
import type { Clone } from '@landq/git';
import json5 from 'json5';
import { parse, type ParseError, printParseErrorCode } from 'jsonc-parser';
import { parse as parseYaml } from 'yaml';
import { z } from 'zod';

export const Ranges = z.record(z.string(), z.string()).default({});

/** The lists of dependencies that a manifest has, and that lockfiles copy from it. */
export const Dependencies = z.looseObject({
  dependencies: Ranges,
  devDependencies: Ranges,
  optionalDependencies: Ranges,
  peerDependencies: Ranges,
});
export type Dependencies = z.infer<typeof Dependencies>;

const Globs = z.array(z.string());

export const Manifest = Dependencies.extend({
  name: z.string().optional(),
  workspaces: z
    .union([Globs, z.object({ packages: Globs.default([]) }).transform(({ packages }) => packages)])
    .optional(),
});
export type Manifest = z.infer<typeof Manifest>;

/** Each dependency's range by its name. A peer's range counts only if no other list has the name. */
export const rangesOf = (lists: Dependencies): Record<string, string> => ({
  ...lists.peerDependencies,
  ...lists.devDependencies,
  ...lists.dependencies,
  ...lists.optionalDependencies,
});

/** Reads a blob as text, without a byte-order mark. */
export const textOf = async (clone: Clone, blob: string): Promise<string> =>
  new TextDecoder().decode(await clone.read('blob', blob));

/** Parses a file, and names it in any error. */
export async function parseBlob<T>(
  clone: Clone,
  path: string,
  blob: string,
  parse: (text: string) => T,
): Promise<T> {
  const text = await textOf(clone, blob);
  try {
    return parse(text);
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new Error(`${path} cannot be read: ${cause}`, { cause: error });
  }
}

/** The names that a manifest may have, in the order in which pnpm looks for them. Others know only the first. */
export const MANIFEST_PARSERS: Record<string, (text: string) => unknown> = {
  'package.json': JSON.parse,
  'package.json5': json5.parse,
  'package.yaml': parseYaml,
};

export function readManifest(clone: Clone, path: string, blob: string): Promise<Manifest> {
  const name = posix.basename(path);
  return clone.remember(`${name} ${blob}`, () =>
    parseBlob(clone, path, blob, (text) => Manifest.parse(MANIFEST_PARSERS[name]?.(text))),
  );
}

/** Parses JSON that may have comments and trailing commas, as Bun's lockfile and Turborepo's settings do. */
export function parseLooseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) throw new Error(`${printParseErrorCode(errors[0].error)} at character ${errors[0].offset}`);
  return value;
}

/** For `@shop/ui/button`, returns `@shop/ui`. */
export const packageNameOf = (specifier: string): string => /^(@[^/]*\/)?[^/]*/.exec(specifier)?.[0] ?? '';

/** The package that an override replaces: `ms` for `debug/ms`, `debug>ms` or `ms@2`. */
export const nameInSelector = (selector: string): string =>
  /(?:^|[/>])((?:@[^/@]+\/)?[a-z\d][^/@>]*)(?:@(?:[^/>]|>(?=[=\d]))*)?$/i.exec(selector)?.[1] ?? selector;

/** The modules that a manifest's `imports` stand for, and the paths out of its folder in its `scripts`. */
export function specifiersInManifest(manifest?: Manifest): string[] {
  const stringsIn = (value: unknown): string[] =>
    typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn);
  const paths = stringsIn(manifest?.scripts).flatMap((script) => script.match(/\.\.\/[^\s"';&|)]+/g) ?? []);
  return [...stringsIn(manifest?.imports), ...paths];
}

/** The workspace packages that dependencies name, by name, alias or path. `folder` is that of their manifest. */
export function packagesNamedBy(
  ranges: [string, string][],
  folder: string,
  packages: Map<string, string>,
): string[] {
  return ranges.flatMap(([name, range]) => {
    const path = /^(?:(?:file|link|portal|workspace):|(?=\.))(.+)/.exec(range)?.[1];
    const alias = /^(?:workspace|npm):(@?[^@]+)(?:@|$)/.exec(range)?.[1];
    // Yarn takes the path of a `workspace:` range from the top.
    const places = path ? [posix.join(folder, path, '/'), `${path}/`] : [];
    return [...packages]
      .filter(
        ([its, itsName]) => [name, alias].includes(itsName) || places.some((at) => at.startsWith(`${its}/`)),
      )
      .map(([, itsName]) => itsName);
  });
}
