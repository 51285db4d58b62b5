import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';

interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  enum?: unknown[];
  required?: string[];
  properties?: Record<string, Schema>;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
}

export interface Operation {
  query: Record<string, Schema>;
  body: Schema | null;
  replies: Record<string, Schema | null>;
}

/** Made by tools/github-schema from GitHub's published OpenAPI description. */
const { operations, schemas } = JSON.parse(
  readFileSync(join(__dirname, 'description.generated'), 'utf8'),
) as {
  operations: Record<string, Operation>;
  schemas: Record<string, Schema>;
};

const ajv = addFormats(
  new Ajv({ strict: false, logger: false, inlineRefs: false, code: { optimize: false } }),
);
ajv.addSchema({ schemas }, 'github');

const routes = Object.entries(operations).map(([name, operation]) => ({
  name,
  operation,
  pattern: new RegExp(`^${name.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`),
}));

export function operationAt(
  method: string,
  path: string,
): { name: string; operation: Operation; params: Record<string, string> } {
  for (const { name, operation, pattern } of routes) {
    const match = pattern.exec(`${method} ${path}`);
    const params = Object.entries(match?.groups ?? {}).map(([key, value]) => [
      key,
      decodeURIComponent(value),
    ]);
    if (match) return { name, operation, params: Object.fromEntries(params) as Record<string, string> };
  }
  throw new Error('the description has no such operation');
}

function check(what: string, schema: Schema | undefined, value: unknown): void {
  if (!schema) throw new Error(`the description has no ${what}`);
  if (!ajv.validate(schema, value))
    throw new Error(`${what} does not fit the description: ${ajv.errorsText()}`);
}

/** GitHub ignores a misspelt name, so that must be caught here. */
export function checkRequest(
  { query, body: shape }: Operation,
  search: URLSearchParams,
  body: object | undefined,
): void {
  for (const [name, text] of search) {
    check(`the parameter ${name}`, query[name], query[name]?.type === 'integer' ? Number(text) : text);
  }
  if (shape && body) check('the body', shape, body);
  const forms = shape?.oneOf ?? [shape];
  const unknown = Object.keys(body ?? {}).find((name) => !forms.some((form) => form?.properties?.[name]));
  if (unknown) throw new Error(`the description has no field ${unknown} in the body`);
}

const FILLERS: Record<string, unknown> = {
  uri: 'https://github.example/',
  'date-time': '2020-01-01T00:00:00Z',
  email: 'someone@github.example',
  string: '',
  integer: 0,
  number: 0,
  boolean: false,
  null: null,
};

const resolved = (schema: Schema): Schema =>
  schema.$ref ? (schemas[String(schema.$ref.split('/').at(-1))] ?? {}) : schema;

function fitsForm(form: Schema, given: unknown): boolean {
  try {
    return ajv.validate(form, complete(form, given));
  } catch {
    return false;
  }
}

/** Adds the required fields that the double has no use for. It refuses a field that GitHub would not send. */
function complete(schema: Schema, given: unknown): unknown {
  if (schema.$ref) return complete(resolved(schema), given);
  if (given === null) return null;
  const parts = schema.allOf?.map(resolved).map((part) => part.anyOf?.at(-1) ?? part) ?? [];
  if (parts.length > 1) {
    const properties = Object.assign({}, ...parts.map((part) => part.properties)) as Schema['properties'];
    return complete({ properties, required: parts.flatMap((part) => part.required ?? []) }, given);
  }
  const forms = schema.anyOf ?? schema.oneOf;
  if (forms && !schema.properties) {
    const real = forms.filter(({ type }) => given === undefined || type !== 'null');
    return complete(
      (real.length > 1 && given !== undefined ? real.find((form) => fitsForm(form, given)) : real[0]) ?? {},
      given,
    );
  }
  if (schema.type === 'array')
    return ((given ?? []) as unknown[]).map((item) => complete(schema.items ?? {}, item));
  if (!schema.properties)
    return (
      given ??
      schema.enum?.[0] ??
      FILLERS[schema.format ?? ''] ??
      (String(schema.type) in FILLERS ? FILLERS[String(schema.type)] : {})
    );

  const fields = {
    ...Object.fromEntries((schema.required ?? []).map((name) => [name, undefined])),
    ...(given as object),
  };
  const present = Object.entries(fields).filter(
    ([name, value]) => value !== undefined || schema.required?.includes(name),
  );
  return Object.fromEntries(
    present.map(([name, value]) => {
      const field = schema.properties?.[name];
      if (!field && value !== undefined) throw new Error(`the description has no field ${name} in the reply`);
      return [name, complete(field ?? {}, value)];
    }),
  );
}

const checkedReplies = new Map<Schema, Map<string, unknown>>();

/** Completes a reply and holds it to the description. Most replies are repeats, and this work is slow, so it is kept. */
export function checkedReply(schema: Schema, given: unknown): unknown {
  const replies = checkedReplies.get(schema) ?? new Map<string, unknown>();
  checkedReplies.set(schema, replies);
  const key = JSON.stringify(given ?? null);
  if (!replies.has(key)) {
    const reply = complete(schema, given);
    check('the reply', schema, reply);
    replies.set(key, reply);
  }
  return replies.get(key);
}
