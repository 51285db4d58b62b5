import type { Facts } from '../support/pin';

const setOf = (values: unknown[]): Facts => Object.fromEntries(values.map((value) => [String(value), true]));

const mapValues = (object: object, map: (value: unknown) => unknown): Facts =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]));

const PROSE = ['description', 'title', '$schema'];

/**
 * Rewrites a JSON Schema so that a compatible change gives a superset. An input may not gain a required field,
 * so its `required` stays a list, which must match exactly.
 */
export function schemaFacts(schema: unknown, side: 'input' | 'output'): unknown {
  if (typeof schema !== 'object' || schema === null) return schema;
  const inner = (value: unknown): unknown => schemaFacts(value, side);
  const { required = [], ...rest } = schema as { required?: string[] };

  const facts: Facts = {};
  for (const [keyword, value] of Object.entries(rest) as [string, object][]) {
    if (PROSE.includes(keyword)) continue;
    if (keyword === 'enum') facts[keyword] = setOf(value as unknown[]);
    else if (['properties', 'anyOf', 'oneOf'].includes(keyword)) facts[keyword] = mapValues(value, inner);
    else if (['items', 'additionalProperties'].includes(keyword)) facts[keyword] = inner(value);
    else facts[keyword] = value;
  }
  if ('properties' in facts) facts.required = side === 'input' ? required.toSorted() : setOf(required);
  return facts;
}

/** The fields that any of the values has, with their types. A null adds only its field's name. */
export function shapeOf(values: unknown[]): Facts {
  const shape: Facts = {};
  const objects: Facts[] = [];
  for (const value of values) {
    if (Array.isArray(value)) shape['[]'] = shapeOf(values.filter(Array.isArray).flat());
    else if (typeof value !== 'object') shape[`is ${typeof value}`] = true;
    else if (value !== null) objects.push(value as Facts);
  }
  for (const key of new Set(objects.flatMap(Object.keys))) {
    shape[key] = shapeOf(objects.filter((object) => key in object).map((object) => object[key]));
  }
  return shape;
}

export function shapesByType(values: { type: string }[]): Facts {
  const types = [...new Set(values.map(({ type }) => type))].sort();
  return Object.fromEntries(
    types.map((type) => [type, shapeOf(values.filter((value) => value.type === type))]),
  );
}

/** Replaces the IDs and times that differ from run to run. */
export const masked = (value: unknown): unknown =>
  JSON.parse(
    JSON.stringify(value)
      .replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, 'UUID')
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, 'TIME'),
  );
