import { AccessClient, QueueClient, signInLink } from '@landq/client';
import { waitFor } from '@landq/testing';
import { story } from '../support';
import { browserTest, button, inBrowser, region, shows } from './suite';

const tab = (page, name) => page.getByRole('navigation').getByRole('link', { name }).click();
const rowsIn = (scope) => scope.locator('.row-title .number').allTextContents();
const showsRows = (scope, ids) =>
  waitFor(`the rows ${ids}`, async () => (await rowsIn(scope)).join() === ids.join());

async function act(page, name, confirmation, fields = {}) {
  await button(page, name).click();
  for (const [label, value] of Object.entries(fields))
    await page.getByRole('dialog').getByLabel(label).fill(value);
  await button(page, confirmation).click();
}

browserTest(
  'a pause, a freeze, a bump, a revert and a reload name who and why, on the page and on the request',
  story(
    {},
    inBrowser(async (page, world) => {
      world.ci.runFreely();
      await act(page, 'Freeze', 'Freeze the queue', {
        'Why it is frozen': '<i>release</i>',
        Until: '2020-01-01T00:00',
        'Lowest priority': '100',
      });
      await shows(page.getByRole('dialog'), 'until: must be in the future');
      await page.getByRole('dialog').getByLabel('Until').fill('2099-01-01T00:00');
      await button(page, 'Freeze the queue').click();
      await shows(page, /Frozen until .*2099.*: <i>release<\/i>. Builds go on, and only priority 100/);
      const a = await world.land('a');
      await act(page, 'Pause', 'Pause the queue', { Reason: 'deploying' });
      await shows(page, 'Paused by admin');
      await button(page, 'Resume').click();
      await shows(page, 'It is still frozen');

      await page.goto('/queues/main/requests/1');
      await shows(region(page, 'Timeline'), 'admin paused the queue: deploying');
      await shows(region(page, 'Timeline'), 'admin resumed the queue');
      await act(page, 'Bump', 'Change it', { Priority: '100', 'Why it changes': 'hotfix' });
      expect(await world.outcomes(a)).toEqual(['landed']);
      await shows(region(page, 'Timeline'), 'admin passed the freeze');
      await act(page, 'Revert', 'Submit the revert', { 'Why it is reverted': 'made it worse' });
      await page.waitForURL('**/requests/2');
      expect(await world.outcomes('main/2')).toEqual(['landed']);
      await act(page, 'Lift', 'Lift the freeze');
      await page.getByRole('dialog').waitFor({ state: 'detached' });
      await page.goBack();
      await page.getByRole('link', { name: 'Reverted by main/2' }).waitFor();
      await shows(region(page, 'Afterwards'), 'made it worse');
      await shows(region(page, 'Where its time went'), 'Own builds');

      world.options = { queue: { buildBudget: 9 } };
      await world.writeConfig();
      await tab(page, 'Activity');
      await button(page, 'Reload config').click();
      await shows(page.getByRole('dialog'), 'It voids no build');
      await button(page, 'Put it in force').click();
      await shows(page, 'reloaded the config, which changed queues.main.buildBudget (4 → 9)');
      expect(await page.locator('main .row').count()).toBe(9);
    }),
  ),
);

browserTest(
  "each pause has a notice, and another person's is lifted only by name",
  story(
    {},
    inBrowser(async (page, world) => {
      const { connection } = world.api;
      const { token } = await new AccessClient(connection).createToken({ name: 'alice', role: 'admin' });
      await new QueueClient({ ...connection, token }, 'main').pause('an incident');
      await shows(page, 'Paused by alice');
      await act(page, 'Pause', 'Pause the queue', { Reason: 'deploying' });
      await shows(page, 'Paused by admin');
      await button(page, 'Resume').click();
      await shows(page, 'main is still paused by alice');
      await act(page, 'Lift', 'Lift the pause');
      await shows(page, 'Resumed main.');
      expect((await world.api.read()).paused).toBe(false);
    }),
  ),
);

browserTest(
  'history is in the order of endings and keeps its filter, a retry is done once and pointed to, and insights add up',
  story(
    { queue: { scopes: { paths: { slow: ['slow/**'], rest: ['*.txt'] } } } },
    inBrowser(async (page, world) => {
      const { api, ci } = world;
      const slow = await world.land('slow-one', { 'slow/a': '' });
      const names = Array.from({ length: 21 }, (_, n) => `later-${n}`);
      await world.repo.branchAll(Object.fromEntries(names.map((name) => [name, { [`${name}.txt`]: '' }])));
      for (const name of names) await api.cancel(await world.submit(name));
      await ci.pass(slow);
      await showsRows(region(page, 'Lately'), [slow, 'main/22', 'main/21', 'main/20', 'main/19', 'main/18']);

      await tab(page, 'History');
      await waitFor('the slow one to be first', async () => (await rowsIn(page))[0] === slow);
      await page.getByLabel('Search history').pressSequentially('later-7');
      await button(page, 'Cancelled').click();
      await showsRows(page, ['main/9']);
      await page.getByRole('link', { name: /later-7/ }).click();
      ci.runFreely();
      await button(page, 'Retry').dblclick();
      await page.waitForURL('**/requests/23');
      await page.goBack();
      await page.getByRole('link', { name: 'Retried as main/23' }).waitFor();
      await page.goBack();
      await showsRows(page, ['main/9']);
      expect(await page.getByLabel('Search history').inputValue()).toBe('later-7');

      // A second retry finds it on the target, which must not count as a quick landing.
      await world.ended('main/23');
      const before = (await api.stats()).total.p50Sec;
      await world.ended((await api.retry('main/9')).id);
      expect((await api.stats()).total.p50Sec).toBe(before);
      await tab(page, 'Insights');
      await shows(page.getByRole('group', { name: 'Landed' }), '21 cancelled; 24 in all');
      const perChange = (await api.stats()).total.builds / 2;
      await page
        .getByRole('group', { name: 'Builds per landed change' })
        .getByText(`${perChange}`, { exact: true })
        .waitFor();
      await button(page, 'Replay this window').click();
      await page.getByRole('rowheader', { name: '8 slots' }).waitFor();
      await page.getByLabel('From', { exact: true }).fill('2020-01-01T00:00');
      await page.getByLabel('To', { exact: true }).fill('2020-01-02T00:00');
      await button(page, 'Show').click();
      await shows(page.getByRole('group', { name: 'Landed' }), '0 cancelled; 0 in all');
    }),
  ),
);

browserTest(
  "a direct push that breaks the target names its author and links its log, and an ended request's dead letter offers a retry",
  story(
    {
      expectErrors: true,
      queue: {
        verify: { command: 'if [ -e BROKEN ]; then echo it is broken; exit 1; fi', pollInterval: '200ms' },
      },
    },
    inBrowser(async (page, world) => {
      const { db } = world.store;
      await waitFor('a green commit', async () => (await world.api.call('/verify')).green);
      await world.repo.commit('main', { BROKEN: '' }, { author: 'Dana Park <dana@example.com>' });
      await shows(page, /from a direct push by Dana Park/);
      await page.getByRole('link', { name: 'see the log' }).click();
      await shows(page, 'it is broken');

      await db.run(
        "CREATE TRIGGER broken BEFORE INSERT ON batches FOR EACH ROW SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'a bug'",
      );
      expect(await world.outcomes(await world.land('a'))).toEqual(['error']);
      await db.run('DROP TRIGGER broken');
      world.ci.runFreely();
      await tab(page, 'Dead letters');
      await shows(page, 'main/1 has ended');
      expect(await button(page, 'Redrive').count()).toBe(0);
      await button(page, 'Retry').dblclick();
      expect(await world.outcomes('main/2')).toEqual(['landed']);
      await tab(page, 'Dead letters');
      await shows(region(page, 'Dead letter 1'), 'Its change landed as main/2.');
      await page.getByRole('link', { name: 'Dead letters', exact: true }).waitFor();
      expect((await world.cli('dlq', 'redrive', '1')).stdout).toMatch(
        /main\/1 has ended, so that does not move it/,
      );
    }),
  ),
);

browserTest(
  "with several queues, the first page lists them, and a person's own changes from all",
  story(
    { config: (main) => ({ defaults: main, queues: { main: {}, release: { target: 'release' } } }) },
    inBrowser(async (page, world) => {
      const access = new AccessClient(world.api.connection);
      const { token } = await access.createToken({ name: 'dana', role: 'submit' });
      const connection = { ...world.api.connection, token };
      await world.repo.commit('release', { version: '1' });
      await world.repo.commit('fix', { fix: '' }, { from: 'release' });
      await world.repo.commit('broken', { BAD: '' });
      world.ci.runFreely();
      await new QueueClient(connection, 'main').submit({ changes: ['broken'] });
      await world.ended('main/1');
      const release = new QueueClient(connection, 'release');
      await release.submit({ changes: ['fix'] });
      await waitFor('the fix to land', async () => (await release.request(1)).endedAt);
      await new QueueClient(world.api.connection, 'release').pause();

      await page.goto(signInLink(connection.url, await new AccessClient(connection).signInCode()));
      await showsRows(region(page, 'Your changes'), ['main/1', 'release/1']);
      await shows(region(page, 'Your changes'), 'needs you');
      await shows(region(page, 'Queues'), 'paused');
      await region(page, 'Your changes').getByText('main/1').click();
      await button(page, 'Dismiss').click();
      await shows(page, 'main/1 needs nobody');
      await page.goBack();
      await showsRows(region(page, 'Your changes'), ['release/1', 'main/1']);
      await region(page, 'Your changes').getByText('release/1').click();
      await page.waitForURL('**/queues/release/requests/1');
      await page.getByLabel('Queue', { exact: true }).selectOption('All queues');
      await region(page, 'Queues').waitFor();
    }),
  ),
);
