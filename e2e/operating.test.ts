import { waitFor } from '@landq/testing';
import { story, TOKEN } from './support';

test(
  "an idle queue's tip follows a direct push, and its metrics count the requests that have ended",
  story({ queue: { pollInterval: '100ms' } }, async (world) => {
    world.ci.runFreely();
    await world.outcomes(await world.land('a'), await world.land('bad', { BAD: '' }));
    await world.quiet();

    const pushed = await world.repo.commit('main', { 'direct.txt': '' });
    await waitFor('the tip to follow', async () => (await world.api.read()).tip === pushed);

    const response = await fetch(`${world.api.connection.url}/metrics`, {
      headers: { authorization: `Bearer ${TOKEN}` },
    });
    expect((await response.text()).match(/^landq_requests\{.*/gm)).toEqual([
      'landq_requests{queue="main",status="landed"} 1',
      'landq_requests{queue="main",status="rejected"} 1',
    ]);
  }),
);
