// Writes the part of GitHub's REST description that landq uses, which the tests hold their double to:
//
//   npm install --prefix SCRATCH @octokit/openapi
//   node tools/github-schema/generate.mjs SCRATCH
//
// The package is 400 MB, so it is not a dependency.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const REPO = '/repos/{owner}/{repo}';
const OPERATIONS = [
  'get /app',
  'post /app-manifests/{code}/conversions',
  'post /app/installations/{installation_id}/access_tokens',
  'get /apps/{app_slug}',
  'get /orgs/{org}/memberships/{username}',
  'get /orgs/{org}/teams',
  'get /orgs/{org}/teams/{team_slug}/memberships/{username}',
  'get /user',
  `get ${REPO}`,
  `get ${REPO}/actions/jobs/{job_id}/logs`,
  `get ${REPO}/actions/runs`,
  `post ${REPO}/actions/runs/{run_id}/cancel`,
  `post ${REPO}/actions/runs/{run_id}/rerun-failed-jobs`,
  `get ${REPO}/activity`,
  `get ${REPO}/branches/{branch}`,
  `get ${REPO}/branches/{branch}/protection`,
  `get ${REPO}/collaborators/{username}/permission`,
  `get ${REPO}/commits/{ref}/check-runs`,
  `get ${REPO}/commits/{ref}/statuses`,
  `get ${REPO}/git/commits/{commit_sha}`,
  `delete ${REPO}/git/refs/{ref}`,
  `get ${REPO}/hooks`,
  `get ${REPO}/installation`,
  `get ${REPO}/issues`,
  `get ${REPO}/issues/comments`,
  `patch ${REPO}/issues/comments/{comment_id}`,
  `get ${REPO}/issues/{issue_number}`,
  `patch ${REPO}/issues/{issue_number}`,
  `get ${REPO}/issues/{issue_number}/comments`,
  `post ${REPO}/issues/{issue_number}/comments`,
  `get ${REPO}/issues/{issue_number}/events`,
  `post ${REPO}/issues/{issue_number}/labels`,
  `delete ${REPO}/issues/{issue_number}/labels/{name}`,
  `post ${REPO}/labels`,
  `delete ${REPO}/labels/{name}`,
  `get ${REPO}/pulls`,
  `post ${REPO}/pulls`,
  `get ${REPO}/pulls/{pull_number}`,
  `patch ${REPO}/pulls/{pull_number}`,
  `get ${REPO}/pulls/{pull_number}/comments`,
  `get ${REPO}/pulls/{pull_number}/commits`,
  `get ${REPO}/pulls/{pull_number}/reviews`,
  `get ${REPO}/rules/branches/{branch}`,
  `post ${REPO}/rulesets`,
  `get ${REPO}/rulesets/{ruleset_id}`,
  `delete ${REPO}/rulesets/{ruleset_id}`,
  `post ${REPO}/statuses/{sha}`,
];
const PROSE = /^(description|title|examples?|default|deprecated|discriminator|x-.*)$/;

const home = join(process.argv[2] ?? '.', 'node_modules/@octokit/openapi');
const source = JSON.parse(readFileSync(join(home, 'generated/api.github.com.json'), 'utf8'));
const schemas = {};

const nameIn = ({ $ref }) => $ref.split('/').at(-1);
const resolved = (node, kind) => (node?.$ref ? source.components[kind][nameIn(node)] : node);
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

/** Drops the prose, and follows each reference. */
function trim(schema) {
  if (Array.isArray(schema)) return schema.map(trim);
  if (typeof schema !== 'object' || schema === null) return schema;
  if (schema.$ref) {
    const name = nameIn(schema);
    if (!(name in schemas)) {
      schemas[name] = true;
      schemas[name] = trim(source.components.schemas[name]);
    }
    return { $ref: `github#/schemas/${name}` };
  }
  const { properties, nullable, ...rest } = schema;
  const kept = mapValues(Object.fromEntries(Object.entries(rest).filter(([key]) => !PROSE.test(key))), trim);
  if (properties) kept.properties = mapValues(properties, trim);
  // OpenAPI 3.0's `nullable` is not JSON Schema.
  return nullable ? { anyOf: [{ type: 'null' }, kept] } : kept;
}

const jsonIn = (node) => trim(node?.content?.['application/json']?.schema ?? null);

const operations = OPERATIONS.map((name) => {
  const [method, path] = name.split(' ');
  const { parameters = [], requestBody, responses } = source.paths[path][method];
  const query = parameters
    .map((parameter) => resolved(parameter, 'parameters'))
    .filter((parameter) => parameter.in === 'query');
  return [
    `${method.toUpperCase()} ${path}`,
    {
      query: Object.fromEntries(query.map(({ name, schema }) => [name, trim(schema)])),
      body: jsonIn(requestBody),
      replies: mapValues(responses, (response) => jsonIn(resolved(response, 'responses'))),
    },
  ];
});

const credit = {
  source: `github/rest-api-description, as packaged in @octokit/openapi ${source.info.version}`,
  licence: readFileSync(join(home, 'LICENSE'), 'utf8'),
};
// One line an entry, so that an update's diff shows which changed.
const lines = (entries) =>
  entries.map(([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)}`).join(',\n');
writeFileSync(
  new URL('../../e2e/forge/github/description.generated', import.meta.url),
  `{"credit":${JSON.stringify(credit)},\n"operations":{\n${lines(operations)}},\n"schemas":{\n${lines(Object.entries(schemas).sort())}}}\n`,
);
