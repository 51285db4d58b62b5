import { parseConfig } from '@landq/config';
import { homeOf, withApp } from './edit-config';

const APP = { id: '77', privateKeyFile: '/keys/app.pem' };

test.each([
  ['git@github.com:acme/shop.git', 'https://github.com'],
  ['ssh://git@ssh.github.com:443/acme/shop', 'https://github.com'],
  ['acme@acme.ghe.com:acme/shop.git', 'https://acme.ghe.com'],
  ['https://dana@github.example.com:8443/acme/shop/', 'https://github.example.com:8443'],
])('%s is on %s, and git then pushes there as the App', (repo, url) => {
  const text = `queues:\r\n  main:\r\n    # Ours.\r\n    repo: ${repo}\r\n    build: { command: 'true' }\r\n`;
  const home = homeOf('main', parseConfig(text, 'landq.yaml').queues.main);
  const edited = withApp(text, 'landq.yaml', 'main', home, APP);
  expect(edited).toMatch(/# Ours.\r\n[^]*command: 'true'/);
  expect(parseConfig(edited, 'landq.yaml').queues.main).toMatchObject({
    repo: `${url}/acme/shop.git`,
    forge: { type: 'github', url, repo: 'acme/shop', app: APP, moveBranches: true },
  });
});

test.each(['main', 'old'])(
  '%s gets the App and keeps its settings where two queues share an anchor',
  (queue) => {
    const text = `queues:
  main: &main
    repo: git@github.com:acme/shop.git
    build: { command: 'true' }
    forge: { type: github, repo: acme/shop, tokenEnv: TOKEN, approvals: 2 }
  old: { <<: *main, target: old }`;
    const edited = withApp(text, 'landq.yaml', queue, { url: 'https://github.com', repo: 'acme/shop' }, APP);
    const { queues } = parseConfig(edited, 'landq.yaml');
    expect(queues[queue].forge).toMatchObject({ app: APP, approvals: 2 });
  },
);
