import { readFile } from 'node:fs/promises';
import { AccessClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import { story } from '../support';
import { browserTest, button, inBrowser, region, shows } from './suite';

const LANES = { scopes: { paths: { web: ['web/**'], api: ['api/**'] } } };
const stat = (page, name) => page.getByRole('group', { name, exact: true });
const tab = (page, name) => page.getByRole('navigation').getByRole('link', { name });
const focused = (page) => page.locator(':focus').innerText();

browserTest(
  'a queue moves live, from its lanes through a request and its paths to the charts',
  story(
    { queue: { ...LANES, buildBudget: 3, verify: { command: 'ls api; test ! -e api/orders' } } },
    inBrowser(async (page, world) => {
      await shows(page, 'Nothing is in flight');
      const broken = await world.land('broken', { 'web/BAD': '' });
      const cart = await world.land('cart', { 'web/cart': '' });
      const orders = await world.land('orders', { 'api/orders': '' });
      await world.ci.running(cart, { onTopOf: [broken] });

      await shows(region(page, 'Lane web'), /Waiting for build \d+, on top of main\/1\./);
      await shows(region(page, 'Lane api'), 'orders');
      expect(await region(page, 'Lane web').locator('bdi').allInnerTexts()).toEqual(['broken', 'cart']);
      await shows(region(page, 'Lane web'), /^lands (in ~|any moment)/);
      await shows(stat(page, 'CI slots in use'), '3 of 3');

      await region(page, 'Lane web').getByText('cart').click();
      await shows(page.getByRole('log'), /testing [0-9a-f]{40}/);
      await world.ci.fail(broken);
      await world.ci.confirmFailure(broken);
      await shows(region(page, 'Paths'), 'ruled out');
      const { id } = await world.ci.pass(cart, { onTopOf: [] });
      await shows(region(page, 'Receipt'), `build ${id}`);
      await shows(region(page, 'Receipt'), (await world.repo.tip()).slice(0, 8));
      await page.getByRole('button', { name: new RegExp(`Build ${id} passed\\s*decided it`) }).waitFor();
      expect(await region(page, 'Timeline').locator('.capital').allTextContents()).toEqual([
        'accepted',
        'speculating',
        'landing',
        'landed',
      ]);

      const green = await world.repo.tip();
      await tab(page, 'Queue').click();
      await shows(stat(page, 'Last green commit'), green.slice(0, 8));
      world.ci.runFreely();
      await shows(page.locator('.notice'), `“orders”, from ${orders}`);
      await world.ended(orders);

      // A later red head has a log of its own, which must not hide the culprit's.
      await world.ended(await world.land('later', { 'api/later': '' }));
      await tab(page, 'Target').click();
      const verdicts = page.getByRole('list', { name: 'Verdicts' }).getByRole('listitem');
      await shows(verdicts.first(), /^later$/);
      await verdicts.first().getByRole('link', { name: 'see its own log' }).click();
      await page.waitForURL('**/validations/*');
      await shows(page.getByRole('log'), /^orders\s*$/);
      await tab(page, 'History').click();
      await page.getByRole('link', { name: /orders.*broke the target/ }).click();
      await shows(page, 'It broke the target.');

      await tab(page, 'History').click();
      await button(page, 'Rejected').click();
      await page.getByRole('link', { name: /broken/ }).click();
      await shows(page.getByRole('log'), 'found BAD');

      await tab(page, 'Insights').click();
      await shows(stat(page, 'Landed'), /^3$/);
      expect(await region(page, 'Rejections by cause').getByRole('listitem').first().textContent()).toBe(
        'Build failed1',
      );
      const { total, steps } = await world.api.stats('1h');
      const waits = await Promise.all([cart, orders, 'main/4'].map(world.api.request));
      const seconds = waits.map(
        ({ createdAt, endedAt }) => (Date.parse(endedAt) - Date.parse(createdAt)) / 1000,
      );
      expect(total).toMatchObject({
        rejected: 1,
        p50Sec: seconds.toSorted((a, b) => a - b)[1],
        p95Sec: Math.max(...seconds),
      });
      expect(steps.reduce((sum, { landed }) => sum + landed, 0)).toBe(3);
      await region(page, 'Outcomes').getByRole('application').focus();
      await shows(region(page, 'Outcomes'), /^Landed \d$/);
    }),
  ),
);

browserTest(
  'the keyboard alone pauses, cancels, retries and resumes, also after a restart',
  story(
    {},
    inBrowser(async (page, world) => {
      const { keyboard } = page;
      const press = (name) =>
        waitFor(`the focus to reach ${name}`, async () => {
          await keyboard.press('Tab');
          return (await page.evaluate('document.activeElement.textContent')) === name;
        }).then(() => keyboard.press('Enter'));
      await world.land('first');
      const second = await world.land('second');
      await shows(region(page, 'Lane every scope'), 'second');

      await press('Pause');
      await keyboard.type('just kidding');
      await keyboard.press('Enter');
      await shows(page.locator('.notice'), 'just kidding');
      for (const key of 'jjk') await keyboard.press(key);
      expect(await focused(page)).toContain('first');
      await keyboard.press('/');
      await keyboard.type('SEC');
      await shows(region(page, 'Lane every scope'), '1 request');
      for (const key of ['Tab', 'j', 'Enter']) await keyboard.press(key);

      await press('Cancel');
      await press('Cancel the request');
      expect(await world.outcomes(second)).toEqual(['cancelled']);
      await press('Retry');
      await page.waitForURL('**/requests/3');
      await press('Queue2');
      await press('Resume');
      await page.locator('.notice').waitFor({ state: 'detached' });

      const { port } = new URL(world.api.connection.url);
      await world.stop();
      await shows(page, 'Not live');
      await shows(page, 'first');
      world.ci.runFreely();
      await world.launch('up', ['--port', port]);
      await shows(page, 'Nothing is in flight');
      expect(await world.repo.log()).toEqual(['first', 'second']);
    }),
  ),
);

const MARKUP = '<img/src=x/onerror=alert(1)>';
const LOG = `seq 60000; printf '\\033[31m%s\\033[0m\\n10%%\\rdone\\n' '${MARKUP}'; exit 1`;

browserTest(
  'names and logs stay text and inside a narrow window, and a dead letter is redriven',
  story(
    { queue: { build: { command: `test ! -e a || { ${LOG}; }` } }, expectErrors: true },
    inBrowser(async (page, world) => {
      const fits = () => page.evaluate('document.documentElement.scrollWidth <= innerWidth');
      await page.setViewportSize({ width: 360, height: 700 });
      await world.land(
        MARKUP + 'w'.repeat(150),
        { a: '' },
        { metadata: { url: 'javascript:alert(1)', MARKUP } },
      );

      await region(page, 'Lately').getByText(MARKUP).waitFor();
      expect(await fits()).toBe(true);
      await region(page, 'Lately').getByText(MARKUP).click();
      await shows(page.getByRole('log'), 'Only the end is shown');
      expect(await page.getByRole('log').textContent()).toContain(`\n60000\n${MARKUP}\ndone\n`);
      expect(await page.locator('main img, main a[href^=javascript]').count()).toBe(0);
      expect(await fits()).toBe(true);
      const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download').click()]);
      expect(await readFile(await download.path(), 'utf8')).toMatch(/^1\n2\n[^]*\n30000\n[^]*done\n/);

      const { db } = world.store;
      await db.run(`CREATE TRIGGER broken BEFORE INSERT ON batches FOR EACH ROW
        SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = '${MARKUP}'`);
      await world.ended(await world.land('doomed'));
      await db.run('DROP TRIGGER broken');
      await tab(page, 'Dead letters 1').click();
      await shows(region(page, 'Dead letter 1'), MARKUP);
      expect(await fits()).toBe(true);

      await db.run(`CREATE TRIGGER broken BEFORE INSERT ON builds FOR EACH ROW
        SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'a bug'`);
      const held = await world.land('held');
      await shows(region(page, 'Dead letter 2'), 'The queue was paused');
      await db.run('DROP TRIGGER broken');
      await button(page, 'Redrive').dblclick();
      await shows(page, /was published again. The queue is still paused/);
      await shows(region(page, 'Dead letter 2'), 'redriven');
      await world.api.cancel(held);
      await button(page, 'Dismiss').click();
      await button(page, 'Dismiss it').click();
      await shows(region(page, 'Dead letter 1'), 'admin dismissed it.');
      expect(await fits()).toBe(true);
    }),
  ),
);

browserTest(
  'signing in leaves no secret behind, a role limits the page, and a revoked token ends it',
  story(
    {},
    inBrowser(async (page, world) => {
      const { url, token: own } = world.api.connection;
      const access = new AccessClient(world.api.connection);
      const stored = () => page.evaluate('JSON.stringify(localStorage)');
      const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
      expect(page.url()).toBe(`${url}/queues/main`);
      expect(await stored()).not.toContain(own);
      expect((await page.reload()).headers()['content-security-policy']).toMatch(/^default-src 'none'/);
      for (const path of ['/assets/..%2f..%2flandq.js', '/assets/missing.js', '/landq.js']) {
        expect([path, (await fetch(url + path)).ok]).toEqual([path, false]);
      }

      const light = await background();
      await page.emulateMedia({ colorScheme: 'dark' });
      expect(await background()).not.toBe(light);
      await button(page, 'Switch theme').click();
      await page.reload();
      expect(await background()).toBe(light);

      await button(page, 'Sign out').click();
      await page.getByLabel('Token').waitFor();
      await page.goto(`${url}/queues/main#code=spent`);
      await shows(page, 'This sign-in link is used or has expired.');
      const { token } = await access.createToken({ name: 'viewer', role: 'read' });
      await page.getByLabel('Token').fill(` ${token} `);
      await page.keyboard.press('Enter');
      await button(page, 'Pause').press('Enter');
      await shows(page, 'That needs the admin role.');
      expect(await stored()).not.toContain(token);

      await page.goto(`${url}/queues/main/requests/99`);
      await shows(page, 'There is no request main/99.');
      await page.goto(`${url}/queues/nope`);
      await shows(page, 'There is no queue named "nope"');
      await page.getByRole('link', { name: 'Go to main' }).waitFor();
      expect(await page.getByText('Not live').count()).toBe(0);
      await access.revokeToken('viewer');
      await page.reload();
      await shows(page, 'Your session has ended.');
    }),
  ),
);
