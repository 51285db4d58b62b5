import { waitFor } from '@landq/testing';
import { runCli, Running, story, TOKEN } from './support';

test(
  'the commands follow a request from land to its end, with the exit code that says how it went',
  story({}, async (world) => {
    const env = { LANDQ_URL: world.api.connection.url, LANDQ_TOKEN: TOKEN };
    const watcher = Running.cli(['watch'], env);
    await waitFor('the watcher', () => watcher.stdout.includes('Watching main'));
    await world.repo.commit('good', { 'good.txt': '' });
    await world.repo.commit('bad', { BAD: '' });
    await world.repo.commit('unwanted', { 'unwanted.txt': '' });

    const good = Running.cli(['land', 'good', '--wait'], env);
    await waitFor('its first lines', () =>
      good.stdout.includes('Waiting for build 1, on top of the target.'),
    );
    expect(JSON.parse((await world.cli('land', 'unwanted', '--json')).stdout)).toMatchObject({
      id: 'main/2',
    });
    await world.ci.running('main/2');
    expect((await world.cli('status', '2')).stdout).toMatch(
      /waiting +Waiting for build 2, on top of main\/1\./,
    );
    expect(await world.cli('cancel', 'main/2')).toMatchObject({ code: 0, stdout: 'main/2 cancelled\n' });

    world.ci.runFreely();
    expect(await good.exited).toBe(0);
    expect(good.stdout).toContain(`main/1 landed: It landed as ${await world.repo.tip()}.`);
    expect(await world.cli('land', 'bad', '--wait')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('main/3 rejected (build-failed)'),
    });

    expect((await world.cli('logs', 'main/3')).stdout).toMatch(/^testing \w{40}\nfound BAD\n$/);
    expect((await world.cli('list', '--status', 'rejected,cancelled')).stdout).toMatch(
      /^ID .*\nmain\/3 +rejected +bad .*\nmain\/2 +cancelled .*\n$/,
    );
    expect((await world.cli('messages')).stdout).toMatch(/speculate +main\/batch\/1\/merged +consumed/);
    expect((await world.cli('retry', '2', '--wait')).code).toBe(0);
    await waitFor('the watcher to see it', () => watcher.stdout.includes('main/4 landed'));
    await watcher.stop();

    await world.stop();
    expect(await runCli(['list'], env)).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/does not answer/),
    });
    await world.start();
  }),
);

test(
  'the event stream resumes from Last-Event-ID, and lists are paged',
  story({}, async (world) => {
    world.ci.runFreely();
    await world.outcomes(await world.land('a'), await world.land('b'), await world.land('c'));

    const headers = { authorization: `Bearer ${TOKEN}`, 'last-event-id': '2' };
    const { body } = await fetch(`${world.api.connection.url}/v1/queues/main/events`, { headers });
    const { lastEventId } = await world.api.read();
    let text = '';
    for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
      if ((text += chunk).includes(`id: ${lastEventId}\n`)) break;
    }
    const ids = [...text.matchAll(/^id: (\d+)\ndata/gm)].map(([, id]) => Number(id));
    expect(ids).toEqual(Array.from({ length: lastEventId - 2 }, (_, n) => n + 3));

    const first = await world.api.requests({ limit: 2 });
    const second = await world.api.requests({ limit: 2, cursor: first.nextCursor });
    expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(['main/3', 'main/2', 'main/1']);
    expect(second.nextCursor).toBeNull();
  }),
);

test('a wrong call exits with 2', async () => {
  expect(await runCli(['lnad'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean land?'),
  });
  expect(await runCli(['status', 'x/y'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not a request's ID"),
  });
});

test('the demo lands the good changes and turns the others away', async () => {
  const { code, stdout } = await runCli(['demo']);

  expect(stdout).toContain('lower-tax rejected (build-failed)');
  expect(stdout).toContain('say-hi rejected (conflict)');
  expect(stdout).toMatch(
    /git log main\n\w+ Add receipts\n\w+ Say welcome\n\w+ Add a cart\n\w+ Open the shop\n/,
  );
  expect(code).toBe(0);
});
