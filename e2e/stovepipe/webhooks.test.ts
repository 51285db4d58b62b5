import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { waitFor } from '@landq/testing';
import { Webhook } from 'standardwebhooks';
import { runCli, story } from '../support';
import { stovepipeStory } from './support';

const SECRET = `whsec_${Buffer.from('the secret of the tests').toString('base64')}`;
const env = { HOOK_SECRET: SECRET };
let server, received, answer;

beforeEach(async () => {
  received = [];
  server = createServer(async (request, response) => {
    const event = new Webhook(SECRET).verify(await text(request), request.headers);
    const delivery = { path: request.url, id: request.headers['webhook-id'], ...event };
    received.push(delivery);
    response.writeHead(await answer(delivery)).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
});
afterEach(() => server.close().closeAllConnections());

const hook = (path, more = {}) => ({
  url: `http://127.0.0.1:${server.address().port}${path}`,
  secretEnv: 'HOOK_SECRET',
  ...more,
});
const at = (path) => received.filter((delivery) => delivery.path === path);

test('each event is signed and retried under its intent ID, and a slow receiver delays nothing', () => {
  let wake;
  const woken = new Promise((resolve) => (wake = () => resolve(200)));
  answer = ({ path, id }) =>
    path === '/slow' ? woken : received.filter((other) => other.id === id).length > 1 ? 204 : 500;
  const webhooks = [hook('/slow'), hook('/flaky')];

  return stovepipeStory({ env, queue: { webhooks } }, async (world, pipe) => {
    await world.ended(await world.land('broken', { BAD: '' }));
    const { landedSha } = await world.ended(await world.land('subtle', { 'SLOW-BAD': '' }));
    await pipe.verdictOn(landedSha);
    await waitFor('five events, each twice', () => at('/flaky').length === 10);

    const byType = Object.fromEntries(at('/flaky').map((delivery) => [delivery.type, delivery]));
    expect(byType).toMatchObject({
      rejected: { queue: 'main', data: { id: 'main/1', reason: { kind: 'build-failed' } } },
      landed: {
        id: expect.stringMatching(/^main\/2\/webhook\/landed\//),
        data: { landedSha, receipt: { newTip: landedSha } },
      },
      green: { data: { sha: await pipe.green() } },
      red: { data: { sha: landedSha, culprit: null } },
      culprit: { data: { sha: landedSha, request: 'main/2' } },
    });
    expect(await world.intentIds('webhook')).toEqual(
      expect.arrayContaining(at('/flaky').map(({ id }) => id)),
    );
    wake();
  })();
});

test('a receiver that never takes an event makes a dead letter, which can be redriven', () => {
  answer = () => 503;
  const webhooks = [hook('/secret-path', { events: ['landed'], retryFor: '1ms' })];

  return story({ env, queue: { webhooks }, expectErrors: true }, async (world) => {
    world.ci.runFreely();
    await world.outcomes(await world.land('broken', { BAD: '' }), await world.land('a'));
    const { error } = await waitFor('the dead letter', async () =>
      (await world.api.deadLetters()).items.find(({ resolution }) => resolution),
    );
    expect(error).toMatch(/did not take it: it answered 503/);
    expect((await world.api.read()).paused).toBe(false);

    answer = () => 200;
    await world.api.redrive(1);
    await world.quiet();
    expect(received.map(({ type }) => type)).toEqual(['landed', 'landed', 'landed', 'landed']);
    expect(world.log + error).not.toContain('secret-path');

    const unset = await runCli(['up'], { ...world.envFor('up.2'), HOOK_SECRET: '' });
    expect(unset).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("HOOK_SECRET must hold a webhook's secret"),
    });
  })();
});
