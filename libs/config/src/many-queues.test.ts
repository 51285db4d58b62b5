import { configJsonSchema, parseConfig } from './index';

const parse = (text) => parseConfig(text, '/srv/landq.yaml');
const lines = (count, line) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join('');

const DEFAULTS = `defaults:
  strategy: rebase
  scopes: { paths: { web: [web/**] } }
  build: { command: make check, timeout: 1h, env: { MODE: test } }
  forge: { type: github, tokenEnv: FORGE_TOKEN }
`;

test('a queue inherits the defaults, and may override each', () => {
  const { plain, own } = parse(`${DEFAULTS}queues:
  plain: { repo: 'https://github.com/acme/plain.git', forge: { repo: acme/plain } }
  own:
    repo: https://github.com/acme/own.git
    scopes: { command: ./affected }
    build: { jobs: { lint: { command: make lint } }, env: { COLOUR: no } }
    forge: { repo: acme/own, app: { id: 7, privateKeyEnv: APP_KEY } }
`).queues;
  expect(plain).toMatchObject({ strategy: 'rebase', build: { command: 'make check', timeout: 3_600_000 } });
  expect(own).toMatchObject({ build: { timeout: 3_600_000, env: { MODE: 'test', COLOUR: 'no' } } });
  expect([own.scopes, own.build.command, own.forge.tokenEnv]).toEqual([
    { command: './affected' },
    undefined,
    undefined,
  ]);
});

test.each([
  ['defaults:\n  buildBudgte: 2\n', /:2: defaults.buildBudgte: .*did you mean "buildBudget"/],
  ['defaults:\n  build:\n    timeout: soon\n', /:3: defaults.build.timeout: must be a time/],
  ['defaults: squash\n', /:1: defaults: must be a mapping/],
])('a mistake in the defaults is shown where it is written (%#)', (defaults, message) => {
  expect(() => parse(`${defaults}queues:\n  main: { repo: x, build: { command: make } }\n`)).toThrow(message);
});

test('an editor knows the keys of the defaults', () => {
  expect(configJsonSchema().properties.defaults.properties).toHaveProperty('buildBudget');
});

test('many queues may share one anchor', () => {
  const text = `queues:\n  first: &shared { repo: x, build: { command: make } }\n${lines(300, (n) => `  q${n}: *shared`)}`;
  expect(Object.keys(parse(text).queues)).toHaveLength(301);
});

test('a file that anchors blow up, or that names an anchor inside itself, is refused', () => {
  const wide = `queues:\n  first: &wide\n${lines(1_000, (n) => `    key${n}: x`)}${lines(1_000, (n) => `  q${n}: *wide`)}`;
  for (const text of [wide, 'queues: &all\n  main: *all\n'])
    expect(() => parse(text)).toThrow(/over the limit/);
});

test('a key that is written twice is refused at its second line', () => {
  expect(() => parse('queues:\n  main:\n    repo: a\n    repo: b\n')).toThrow(/:4: Map keys must be unique/);
});
