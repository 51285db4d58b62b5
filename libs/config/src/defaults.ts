import { CI_KINDS } from './ci';
import { isMapping } from './values';

/** A queue's keys in these mappings are added to those of `defaults`. Any other value replaces the default whole. */
const MERGED = /^((build|verify)(\.env|\.kubernetes)?|forge|committer|sign)?$/;

/** A queue that gives one key of such a group inherits none of the others. */
const ALTERNATIVES: Record<string, string[]> = {
  build: [...CI_KINDS, 'jobs'],
  verify: [...CI_KINDS, 'jobs'],
  forge: ['tokenEnv', 'app'],
};

function inherit(inherited: unknown, own: unknown, path: string[] = []): unknown {
  const place = path.join('.');
  if (!MERGED.test(place) || !isMapping(inherited) || !isMapping(own)) return own;
  const group = ALTERNATIVES[place] ?? [];
  const dropped = group.some((key) => key in own) ? group : [];
  return Object.fromEntries([
    ...Object.entries(inherited).filter(([key]) => !dropped.includes(key)),
    ...Object.entries(own).map(([key, value]) => [key, inherit(inherited[key], value, [...path, key])]),
  ]);
}

/** Writes the file's `defaults` into each of its queues. What is not well formed is left for the schema to refuse. */
export function applyDefaults(content: unknown): unknown {
  if (!isMapping(content) || !isMapping(content.defaults) || !isMapping(content.queues)) return content;
  const { defaults, queues, ...rest } = content;
  const entries = Object.entries(queues).map(([name, queue]) => [name, inherit(defaults, queue || {})]);
  return { ...rest, queues: Object.fromEntries(entries) };
}
