import { posix } from 'node:path';
import { messageOf } from '@landq/faults';
import type { Clone } from '@landq/git';
import { parse, type ParseError, printParseErrorCode } from 'jsonc-parser';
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

export const readManifest = (clone: Clone, path: string, blob: string): Promise<Manifest> =>
  clone.remember(`manifest ${blob}`, () =>
    parseBlob(clone, path, blob, (text) => Manifest.parse(JSON.parse(text))),
  );

/** Parses JSON that may have comments and trailing commas, as Bun's lockfile and Turborepo's settings do. */
export function parseLooseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) throw new Error(`${printParseErrorCode(errors[0].error)} at character ${errors[0].offset}`);
  return value;
}

/** The workspace packages that a manifest names as dependencies, by name, alias or path. */
export function packagesNamedBy(manifest: Manifest, folder: string, packages: Map<string, string>): string[] {
  return Object.entries(rangesOf(manifest)).flatMap(([name, range]) => {
    const path = /^(?:file|link|portal|workspace):(\..*)/.exec(range)?.[1];
    const alias = /^(?:workspace|npm):(@?[^@]+)@/.exec(range)?.[1];
    const byPath = path && posix.join(folder, path).replace(/\/$/, '');
    return [...packages].flatMap(([its, itsName]) =>
      its === byPath || itsName === (alias ?? name) ? [itsName] : [],
    );
  });
}
