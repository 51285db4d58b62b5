const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1_000 };
const DURATION_KEY = /(^keep\.\w+|[tT]imeout|Interval|Age|\.recheck|\.retryFor)$/;
/** Other text may hold a password, as a URL, a command or a variable can. */
const PLAIN_TEXT_KEY = /\.(strategy|target|scopes|onRed|promote|sandbox)$/;

/** A name in the path may itself hold dots. */
function valueAt(config: unknown, path: string): unknown {
  const entries = Object.entries(typeof config === 'object' && config !== null ? config : {});
  const exact = entries.find(([key]) => key === path);
  if (exact) return exact[1];
  return entries
    .filter(([key]) => path.startsWith(`${key}.`))
    .map(([key, inner]) => valueAt(inner, path.slice(key.length + 1)))
    .find((value) => value !== undefined);
}

/** It is not rounded, since 90m and 2h must not read alike. */
function exactDuration(millis: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, each]) => millis % each === 0) ?? ['ms', 1];
  return `${millis / size}${unit}`;
}

function show(key: string, value: unknown): string | undefined {
  if (key.includes('.env.')) return undefined;
  if (value === undefined) return 'unset';
  if (typeof value === 'number' && DURATION_KEY.test(key)) return exactDuration(value);
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  return typeof value === 'string' && PLAIN_TEXT_KEY.test(key) ? value : undefined;
}

/** Names a key that differs, as `queues.main.buildBudget (1 → 3)`. The values are left out unless both are safe to show. */
export function describeChange(before: unknown, after: unknown, key: string): string {
  const [was, is] = [before, after].map((config) => show(key, valueAt(config, key)));
  return was !== undefined && is !== undefined ? `${key} (${was} → ${is})` : key;
}
