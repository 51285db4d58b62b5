import { readFileSync } from 'node:fs';
import { waitFor } from '@landq/testing';
import { jobStory } from '../jobs/support';
import { browserTest, button, inBrowser, region, shows } from './suite';

const REPORT = { scopes: ['web'], command: `echo reported | tee '<b>a b.html'`, artifacts: ['*.html'] };
const jobRow = (page, name) => page.getByRole('list', { name: 'Jobs' }).getByRole('button', { name });

browserTest(
  'slots count jobs, and a request shows each job with its log, its artifacts and where its result came from',
  jobStory(
    { jobs: { report: REPORT, test: { each: 'scope' } } },
    inBrowser(async (page, world, jobs) => {
      jobs.hold('test:web', 'test:api');
      const bad = await world.land('bad', { 'web/a': '', 'api/BAD-test': '' });
      const slots = region(page, 'CI slots').getByRole('link');
      await waitFor(
        'two slots',
        async () =>
          (await slots.allTextContents()).join().match(/^test.*,test[^]*$/) && (await slots.count()) === 2,
      );
      await slots.filter({ hasText: 'test (web)' }).click();
      await shows(region(page, 'test (web)').getByRole('log'), 'running test:web');
      await shows(region(page, 'Build 1'), '1 of 3 passed');

      await jobRow(page, 'report').click();
      await shows(page.getByRole('log'), 'reported');
      await shows(region(page, 'Artifacts'), '<b>a b.html');
      const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Save').click()]);
      expect(readFileSync(await download.path(), 'utf8')).toBe('reported\n');

      jobs.release('test:web', 'test:api');
      await world.ended(bad);
      await page.goto('/queues/main/requests/1');
      await shows(region(page, 'test (api)').getByRole('log'), 'found BAD-test');

      await world.ended(await world.land('mended', { 'web/a': '', 'api/a': '' }));
      await page.goto('/queues/main/requests/2');
      await jobRow(page, /report from build 1/).click();
      await shows(page.getByRole('log'), 'reported');
      await shows(region(page, 'Artifacts'), '<b>a b.html');
      await page.getByRole('link', { name: 'reused from build 1' }).click();
      await page.waitForURL('**/builds/1');
      await jobRow(page, 'test (api)').waitFor();

      await page.goto('/queues/main/insights');
      await shows(region(page, 'Jobs that set the wait'), 'test (api)');
    }),
  ),
);

browserTest(
  "a validation's page shows its jobs",
  jobStory(
    { jobs: { test: {} }, verify: { report: REPORT, slow: {} } },
    inBrowser(async (page, world) => {
      await waitFor('the validation to end', async () => (await world.api.validation(1)).endedAt);
      await page.goto('/queues/main/validations/1');
      await jobRow(page, 'slow').click();
      await shows(page.getByRole('log'), 'running slow:*');
      await jobRow(page, 'report').click();
      await shows(region(page, 'Artifacts'), '<b>a b.html');
    }),
  ),
);
