import { causeIn } from './causes';

test.each([
  ['sh: 1: cargo: not found', /^Install cargo\./],
  ['[ERR_PNPM_IGNORED_BUILDS] Ignored build scripts: esbuild@0.19.12', /another pnpm/],
  ['bash: line 1: pnpm: command not found', /corepack enable/],
  ['make: bats: No such file or directory', /^Install bats\./],
  ['Error: spawn protoc ENOENT', /^Install protoc\./],
  ['/usr/bin/python3: No module named pytest', /^Install pytest in the Python/],
  ['Error: connect ECONNREFUSED 127.0.0.1:5432', /hostPorts: \[5432\]/],
  [
    'connection to server at "localhost" (127.0.0.1), port 5433 failed: Connection refused',
    /hostPorts: \[5433\]/,
  ],
  ['Error: DATABASE_URL is not set', /DATABASE_URL: \{ fromEnv: DATABASE_URL \}/],
  ["KeyError: 'API_KEY'", /API_KEY: \{ fromEnv/],
  ['getaddrinfo ENOTFOUND registry.example.com', /cannot reach/],
  ['Error [ERR_REQUIRE_ESM]: require() of ES Module x.mjs not supported.', /another Node/],
  ['AssertionError: 1 == 2', /fresh clone/],
])('the fix for %j', (line, fix) => {
  expect(causeIn(`starting\n${line}\n1 failed\n`, []).fix).toMatch(fix);
});
