import { call } from '@landq/client';
import type { Facts, Manifest } from '../support/pin';
import type { Site } from '../support/site';
import { schemaFacts } from './shapes';

type Content = { content?: Record<string, { schema: object }> };

interface Operation {
  operationId: string;
  parameters?: { name: string; in: string; required?: boolean; schema: object }[];
  requestBody?: Content;
  responses: Record<string, Content>;
}

/** Routes that the OpenAPI document leaves out. */
const UNLISTED = ['/openapi.json', '/ws', '/', '/queues/main', '/login/0'];

const contentFacts = ({ content = {} }: Content, side: 'input' | 'output'): Facts =>
  Object.fromEntries(Object.entries(content).map(([type, { schema }]) => [type, schemaFacts(schema, side)]));

function operationFacts({ operationId, parameters = [], requestBody = {}, responses }: Operation): Facts {
  return {
    operationId,
    parameters: Object.fromEntries(
      parameters.map((one) => [`${one.in} ${one.name}`, schemaFacts(one.schema, 'input')]),
    ),
    required: parameters.flatMap(({ name, required }) => (required ? name : [])).sort(),
    body: contentFacts(requestBody, 'input'),
    replies: Object.fromEntries(
      Object.entries(responses).map(([status, reply]) => [status, contentFacts(reply, 'output')]),
    ),
  };
}

/** What each role is answered. The path names a queue or token that does not exist, so nothing is changed. */
async function answersTo(url: string, method: string, tokens: Record<string, string>): Promise<Facts> {
  const answers: Facts = {};
  for (const [role, token] of Object.entries({ nobody: '', ...tokens })) {
    const response = await fetch(url.replace(/\{\w+\}/g, '1'), {
      method,
      headers: token ? { authorization: `Bearer ${token}` } : {},
    });
    const text = await response.text();
    const code = response.ok ? '' : (JSON.parse(text) as { error: { code: string } }).error.code;
    answers[role] = `${response.status} ${code}`.trim();
  }
  return answers;
}

export async function readRoutes({ connection }: Site, { secrets }: Manifest): Promise<Facts> {
  const answers = (method: string, path: string): Promise<Facts> =>
    answersTo(connection.url + path, method, secrets.tokens);
  const { paths } = await call<{ paths: Record<string, Record<string, Operation>> }>(
    connection,
    '/openapi.json',
  );

  const facts: Facts = {};
  for (const [path, operations] of Object.entries(paths)) {
    for (const [verb, operation] of Object.entries(operations)) {
      const method = verb.toUpperCase();
      facts[`${method} ${path}`] = { answers: await answers(method, path), ...operationFacts(operation) };
    }
  }
  for (const path of UNLISTED) facts[`GET ${path}`] = { answers: await answers('GET', path) };
  return facts;
}
