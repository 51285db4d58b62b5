import { fork } from 'node:child_process';
import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AccessClient, call, listQueues, QueueClient, reloadConfig } from '@landq/client';
import { waitFor } from '@landq/testing';
import { browserTest, button, inBrowser, region, shows } from '../dashboard/suite';
import { giteaIsAtHand } from '../forge/gitea/program';
import { GiteaServer, PASSWORD } from '../forge/gitea/server';
import { runCli, Running, story } from '../support';
import { GitHubSignIn } from './providers/github';

const RECHECK_MS = 200;

const callbackOf = (world) => `${world.api.connection.url}/v1/sign-in/callback`;
const sessionIn = async (page, world) => ({
  ...world.api.connection,
  token: await page.evaluate(() => localStorage.getItem('landq-session')),
});
const roleBecomes = (connection, role) =>
  waitFor(`the role ${role}`, async () => (await new AccessClient(connection).caller()).role === role);
const lapses = (connection) =>
  waitFor('the sign-in to lapse', () =>
    new AccessClient(connection).caller().then(
      () => false,
      ({ status }) => status === 401,
    ),
  );

/** The provider must know landq's address, and landq the provider's, so the sign-in is added once both run. */
async function configure(world, signIn, queues) {
  world.options.config = (main) => ({
    signIn: { clientSecretEnv: 'SIGN_IN_SECRET', recheck: `${RECHECK_MS}ms`, ...signIn },
    ...(queues && { queues: queues(main) }),
  });
  await world.writeConfig();
  await reloadConfig(world.api.connection, {});
}

async function startSigningIn(page) {
  await button(page, 'Sign out').click();
  await page.getByRole('link', { name: /^Continue with/ }).click();
}

browserTest.each(['userinfo', 'id-token'])(
  'OpenID Connect, with groups in the %s: roles follow groups, and `landq login` acts as the person',
  (groupsIn) =>
    story(
      { env: { SIGN_IN_SECRET: 'a secret: 100%' } },
      inBrowser(async (page, world) => {
        const accounts = join(world.folder, 'accounts.json');
        const setGroups = (dana) => writeFileSync(accounts, JSON.stringify({ dana, erin: [] }));
        setGroups(['developers']);
        const provider = fork(
          join(__dirname, 'providers/oidc.mjs'),
          [callbackOf(world), accounts, groupsIn],
          { stdio: 'ignore' },
        );
        try {
          const [url] = await once(provider, 'message');
          await configure(world, {
            type: 'oidc',
            url,
            clientId: 'landq',
            groups: { admin: ['ops'], submit: ['developers'] },
          });
          const signInAs = async (name) => {
            await page.getByLabel('Account').fill(name);
            await button(page, 'Go').click();
          };
          await startSigningIn(page);
          await signInAs('erin');
          await shows(page, 'erin is in none of the groups that have a role: ops, developers, landq-read.');

          await page.context().clearCookies();
          const env = { XDG_CONFIG_HOME: world.folder };
          const login = Running.cli(['login', world.api.connection.url], env, world.folder);
          const [, code, link] = await waitFor('the link', () => /code (\S+):\n(\S+)\n/.exec(login.stderr));
          await page.goto(link);
          await page.getByRole('link', { name: /^Continue with/ }).click();
          await signInAs('dana');
          await shows(page, code);
          await button(page, 'Approve').dblclick();
          await shows(page, 'Your terminal is logged in');
          expect([await login.exited, login.stdout]).toEqual([
            0,
            expect.stringContaining('as dana (submit in main)'),
          ]);
          expect(statSync(join(world.folder, 'landq/logins.json')).mode & 0o777).toBe(0o600);

          const cli = (...args) => runCli(args, env, world.folder);
          world.ci.runFreely();
          await world.repo.commit('broken', { BAD: '' });
          expect((await cli('land', 'broken', '--wait')).code).toBe(1);
          expect((await cli('pause')).stderr).toMatch(
            /dana has the role submit in the queue main, and this needs admin/,
          );
          await page.getByRole('link', { name: 'Go to the dashboard' }).click();
          await shows(region(page, 'Your changes'), 'needs you');

          const session = await sessionIn(page, world);
          setGroups(['ops']);
          await roleBecomes(session, 'admin');
          expect((await cli('token', 'create', 'mine', '--role', 'admin')).code).toBe(2);
          setGroups([]);
          await lapses(session);
          expect((await cli('list')).stderr).toMatch(/Run `landq login`/);
          await shows(page, 'Your session has ended');
        } finally {
          provider.kill();
        }
      }),
    )(),
);

browserTest(
  'GitHub: each queue has the rights of its own repository, and an answer that this browser did not ask for is refused',
  story(
    { env: { SIGN_IN_SECRET: 'secret' } },
    inBrowser(async (page, world) => {
      const github = await new GitHubSignIn().start();
      try {
        const rights = (isPrivate, push) => ({
          private: isPrivate,
          permissions: { admin: false, push, pull: true },
        });
        github.repositories = {
          'acme/shop': rights(true, true),
          'acme/docs': rights(true, false),
          'acme/open': rights(false, false),
        };
        const hosted = (main, name) => ({ ...main, repo: `${github.url}/acme/${name}.git` });
        await configure(
          world,
          { type: 'github', url: github.url, clientId: 'Iv1', repo: 'acme/shop' },
          (main) => ({
            main,
            docs: hosted(main, 'docs'),
            open: hosted(main, 'open'),
            vault: hosted(main, 'vault'),
          }),
        );
        await page.goto('/queues/main/history?search=cart');
        await startSigningIn(page);
        await shows(page.getByRole('banner'), 'octo');
        expect(page.url()).toMatch(/\/history\?search=cart$/);

        const session = await sessionIn(page, world);
        expect((await new AccessClient(session).caller()).roles).toEqual({ main: 'submit', docs: 'read' });
        expect((await listQueues(session)).map(({ name }) => name)).toEqual(['main', 'docs']);
        await expect(new QueueClient(session, 'vault').requests()).rejects.toThrow(
          'octo has no role in the queue vault',
        );
        await expect(new QueueClient(session, 'docs').submit({ changes: ['a'] })).rejects.toMatchObject({
          status: 403,
        });
        await expect(call(session, '/metrics')).rejects.toMatchObject({ status: 403 });
        await waitFor('several refreshes', async () => (await listQueues(session)) && github.refreshes > 1);
        expect(JSON.stringify(await world.store.db.rows('SELECT * FROM sign_ins'))).not.toMatch(/gh[ur]_\d"/);

        // A refresh that outlasts the time between rechecks must not be joined by another with the same token.
        let answer;
        github.slowness = new Promise((resolve) => (answer = resolve));
        const [before, calls] = [github.refreshes, []];
        const callAgain = () => calls.push(listQueues(session).then(() => 'answered', String));
        await waitFor('a slow refresh', () => callAgain() && github.refreshes > before);
        const dueAt = Date.now() + 2 * RECHECK_MS;
        await waitFor('calls after the next recheck is due', () => callAgain() && Date.now() > dueAt);
        answer();
        expect(new Set(await Promise.all(calls))).toEqual(new Set(['answered']));

        const forged = await fetch(`${callbackOf(world)}?code=1&state=x`, { redirect: 'manual' });
        expect(forged.headers.get('location')).toMatch(/^\/#error=This\+sign-in\+was\+not\+begun/);
        github.isRevoked = true;
        await lapses(session);
      } finally {
        github.stop();
      }
    }),
  ),
);

(giteaIsAtHand() || process.env.CI ? browserTest : test.skip)(
  'Gitea: roles follow the rights in the repository and lapse with them, and its merge allowlist applies',
  story(
    {},
    inBrowser(async (page, world) => {
      const gitea = await GiteaServer.start();
      try {
        const collaborator = (method, permission) =>
          gitea.call(method, '/repos/acme/shop/collaborators/alice', { permission });
        await gitea.call('POST', '/orgs/acme/repos', {
          name: 'shop',
          private: true,
          auto_init: true,
          default_branch: 'main',
        });
        await gitea.call('PUT', '/repos/acme/shop/collaborators/bot', { permission: 'admin' });
        await gitea.call('POST', '/repos/acme/shop/branch_protections', {
          rule_name: 'main',
          enable_merge_whitelist: true,
          merge_whitelist_usernames: ['bot'],
        });
        await collaborator('PUT', 'write');
        const app = await gitea.call('POST', '/user/applications/oauth2', {
          name: 'landq',
          confidential_client: true,
          redirect_uris: [callbackOf(world)],
        });
        const { port } = new URL(world.api.connection.url);
        await world.stop();
        world.options = {
          env: { SIGN_IN_SECRET: app.client_secret, LANDQ_PORT: port, FORGE_TOKEN: gitea.botToken },
          queue: {
            repo: `${gitea.url}/acme/shop.git`,
            forge: { type: 'gitea', url: gitea.url, repo: 'acme/shop', tokenEnv: 'FORGE_TOKEN' },
          },
          config: () => ({
            signIn: {
              type: 'gitea',
              url: gitea.url,
              clientId: app.client_id,
              clientSecretEnv: 'SIGN_IN_SECRET',
              recheck: '500ms',
            },
          }),
        };
        await world.start();

        await startSigningIn(page);
        await page.locator('#user_name').fill('alice');
        await page.locator('#password').fill(PASSWORD);
        await button(page, 'Sign In').click();
        await page.locator('#authorize-app').click();
        await page.getByRole('heading', { name: 'Queue', exact: true }).waitFor();
        const session = await sessionIn(page, world);
        expect(await new AccessClient(session).caller()).toEqual({
          name: 'alice',
          role: 'submit',
          roles: { main: 'submit' },
        });

        await expect(new QueueClient(session, 'main').submit({ changes: ['main'] })).rejects.toThrow(
          'alice is not on the merge allowlist of main',
        );

        await collaborator('PUT', 'admin');
        await roleBecomes(session, 'admin');
        await collaborator('PUT', 'read');
        await roleBecomes(session, 'read');
        await collaborator('DELETE');
        await lapses(session);
      } finally {
        await gitea.stop();
      }
    }),
  ),
);
