import { parseConfig } from './load';
import { withoutSecrets } from './secrets';

const parse = (forge, build = '{ checks: [test] }') =>
  parseConfig(
    `queues:\n  main:\n    repo: r.git\n    build: ${build}\n${forge && `    forge: { ${forge} }\n`}`,
    'landq.yaml',
  );
const GITEA = 'type: gitea, url: https://git.example.com, repo: acme/shop, tokenEnv: T';

test('an address and a name are taken as they are usually pasted', () => {
  const { forge } = parse(
    'type: gitea, url: https://example.com/git/api/v1/, repo: acme/shop.git, tokenEnv: T',
  ).queues.main;
  expect(forge).toMatchObject({ url: 'https://example.com/git', repo: 'acme/shop', label: 'land' });
});

test.each([
  ['', undefined, /:4: queues.main.build.checks: needs a "forge"/],
  [GITEA, '{ checks: [] }', /build.checks/],
  [GITEA, '{ checks: [landq] }', /landq's own status/],
  ['type: gitea, repo: acme/shop, tokenEnv: T', undefined, /forge.url: is missing/],
  ['type: github, repo: shop, tokenEnv: T', undefined, /OWNER\/NAME/],
  ['type: github, repo: acme/shop', undefined, /exactly one of tokenEnv, app/],
  [
    'type: gitea, url: "https://me:secret@example.com", repo: a/b, tokenEnv: T',
    undefined,
    /no user or password$/,
  ],
])('forge {%s} with build %s is refused', (forge, build, message) =>
  expect(() => parse(forge, build)).toThrow(message),
);

test("an App's key and the webhook's secret reach no command", () => {
  const config = parse('type: github, repo: a/b, app: { id: 1, privateKeyEnv: KEY }, webhookSecretEnv: HOOK');
  expect(withoutSecrets({ KEY: 'k', HOOK: 'h', PATH: '/bin' }, config)).toEqual({ PATH: '/bin' });
});
