import { openClient } from './open';

test.each([
  ['github', 'https://github.com', 'https://api.github.com/user'],
  ['github', 'https://acme.ghe.com', 'https://api.acme.ghe.com/user'],
  ['github', 'https://github.example.com', 'https://github.example.com/api/v3/user'],
  ['gitea', 'https://git.example.com', 'https://git.example.com/api/v1/user'],
])('a client for %s at %s would ask %s', async (type, url, expected) => {
  const client = await openClient({ type, url }, { header: async () => '' }, 1_000);
  expect(client.request.endpoint('GET /user').url).toBe(expected);
});
