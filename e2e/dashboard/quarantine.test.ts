import { AccessClient, QueueClient } from '@landq/client';
import { suiteStory } from '../flakes/suite';
import { browserTest, button, inBrowser, region, shows } from './suite';

const outcome = async (world, name, files = {}) =>
  world.ended(await world.land(name, { [name]: '', ...files }));
const names = async (world, state) => (await world.api.tests({ state })).items.map(({ name }) => name);
const tomorrow = () => new Date(Date.now() + 86_400_000).toISOString();

browserTest(
  'only an admin can quarantine a test, which is then left out and is named in receipts',
  suiteStory(
    {},
    inBrowser(async (page, world) => {
      await outcome(world, 'first');
      await outcome(world, 'rejected', { 'break-steady': '' });
      await page.goto('/queues/main/requests/2');
      await shows(region(page, 'Failed tests'), 'steady went wrong');

      const { token } = await new AccessClient(world.api.connection).createToken({
        name: 'agent',
        role: 'submit',
      });
      const asAgent = new QueueClient({ ...world.api.connection, token }, 'main');
      await expect(
        asAgent.quarantine({ test: 'steady', reason: 'mine', until: tomorrow() }),
      ).rejects.toMatchObject({ status: 403 });
      expect(await world.cli('quarantine', 'steady', '--reason', 'x', '--until', '1y')).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('limit of 90 days'),
      });
      expect(
        await world.cli('quarantine', 'cart › steady', '--reason', '<b>races</b>', '--until', '2d'),
      ).toMatchObject({ code: 0 });

      const { receipt } = await outcome(world, 'lands', { 'break-steady': '' });
      expect(receipt).toMatchObject({ reruns: [], quarantined: [{ classname: 'cart', name: 'steady' }] });

      expect((await world.api.log(receipt.builds[0])).text).toContain(
        '{"suite":"shop","classname":"cart","name":"steady"}',
      );

      await page.goto('/queues/main/tests');
      await shows(page, /By admin, until .*: <b>races<\/b>/);
      await button(page, 'Lift quarantine').click();
      await shows(page, 'cart › steady counts again.');
      expect(await names(world, 'failing')).toEqual(['steady']);
      await page.goto('/queues/main/tests?state=failing');
      await page.getByRole('link', { name: 'build 2' }).click();
      await shows(page, 'exit 1');
    }),
  ),
);
