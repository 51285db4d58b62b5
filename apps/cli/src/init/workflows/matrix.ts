import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { installedRelease } from '../../project/toolchains';

export type Combination = Record<string, unknown>;

const Combinations = z.array(z.record(z.string(), z.unknown())).catch([]);

/** Lists a matrix's combinations by the rules of `include` and `exclude`. A job with no matrix has one, which is empty. */
export function combinationsOf(matrix: unknown): Combination[] {
  const { include, exclude, ...axes } = z.record(z.string(), z.unknown()).catch({}).parse(matrix);
  const agrees = (one: Combination, other: Combination, keys: string[]): boolean =>
    keys.every((key) => !(key in other) || isDeepStrictEqual(one[key], other[key]));

  let product: Combination[] = Object.keys(axes).length > 0 ? [{}] : [];
  for (const [key, values] of Object.entries(axes))
    product = product.flatMap((one) => [values].flat().map((value) => ({ ...one, [key]: value })));
  product = product.filter(
    (one) => !Combinations.parse(exclude).some((other) => agrees(one, other, Object.keys(other))),
  );

  const added: Combination[] = [];
  for (const extra of Combinations.parse(include)) {
    const extended = product.filter((one) => agrees(one, extra, Object.keys(axes)));
    for (const one of extended) Object.assign(one, extra);
    if (extended.length === 0) added.push(extra);
  }
  return product.length + added.length > 0 ? [...product, ...added] : [{}];
}

const TOOLCHAIN =
  /^(node|python|py|rust|go|java|jdk|ruby|php|bun|deno|toolchain|channel)([-_]?versions?)?$|version/i;
const VERSION = /^([v^~]?\d+\.[\dx]|py(py)?-?\d)/;

/** The keys whose values are versions of a tool or a package. Whole numbers alone may be shards, so the name decides. */
export function versionKeysOf(all: Combination[]): string[] {
  const keys = [...new Set(all.flatMap(Object.keys))];
  return keys.filter((key) => TOOLCHAIN.test(key) || all.some((one) => VERSION.test(String(one[key]))));
}

/** Higher for the version that is most like this machine's: its own Node or Python, a name such as `stable`, or the newest release. */
function rankOf(key: string, value: unknown): number {
  const text = String(value ?? 'stable');
  const [, major, minor = 0] = /^[v^~]?(\d+)(?:\.(\d+))?[.\dx]*$/.exec(text) ?? [];
  if (/node/i.test(key) && major && major === installedRelease('node')) return 2e6;
  if (/^py/i.test(key) && text === installedRelease('python')) return 2e6;
  if (/^(stable|lts\/\*|latest|current)$/.test(text)) return 1e6;
  return major ? Number(major) * 1e3 + Number(minor) : -1;
}

/** A machine has one version of each tool. So of the combinations that differ only in versions, one is kept. */
export function withOneVersion(all: Combination[]): Combination[] {
  const versions = versionKeysOf(all);
  const rank = (one: Combination): number => versions.reduce((sum, key) => sum + rankOf(key, one[key]), 0);
  const rest = (one: Combination): string =>
    JSON.stringify(Object.entries(one).filter(([key]) => !versions.includes(key)));
  const best = all.toSorted((a, b) => rank(b) - rank(a));
  // A combination that exists only for an unreleased version has no equal here.
  const kept = all.filter((one) => one === best.find((other) => rest(other) === rest(one)));
  return kept.filter((one) => one === best[0] || versions.every((key) => rankOf(key, one[key]) >= 0));
}
