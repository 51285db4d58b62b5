import { git } from '@landq/git';
import { downloadEnv, publicUrl } from './downloads';

const headerFor = (env, url) =>
  git(['config', '--get-urlmatch', 'http.extraHeader', url], { env }).catch(() => 'none');

test("a download's credential goes only to the repository's own server", async () => {
  const repo = 'https://bot:s3%40cret@git.example.com/acme/shop.git?private_token=x';
  const env = downloadEnv({}, repo);
  expect(publicUrl(repo)).toBe('https://git.example.com/acme/shop.git');
  expect(await headerFor(env, 'https://git.example.com/acme/library.git')).toBe(
    `Authorization: Basic ${btoa('bot:s3@cret')}`,
  );
  expect(await headerFor(env, 'https://elsewhere.example.com/acme/library.git')).toBe('none');
});

test("the user's own git settings are kept", async () => {
  const own = {
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'http.proxy',
    GIT_CONFIG_VALUE_0: 'proxy.example.com',
  };
  const env = { ...own, ...downloadEnv(own, 'https://git.example.com/shop.git', 'token x') };
  expect(await git(['config', 'http.proxy'], { env })).toBe('proxy.example.com');
  expect(await headerFor(env, 'https://git.example.com/shop.git')).toBe('Authorization: token x');
});
