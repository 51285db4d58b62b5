import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { waitFor } from '@landq/testing';
import { runCli } from '../support';
import { stovepipeStory } from './support';

test('a chat gets a readable message for each event, with links, and no text of a user can mention anyone', async () => {
  const texts = [];
  const server = createServer(async (request, response) => {
    texts.push((await json(request)).text);
    response.end('ok');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const options = {
    env: { CHAT_URL: `http://127.0.0.1:${server.address().port}/secret-path` },
    queue: { webhooks: [{ urlEnv: 'CHAT_URL', format: 'slack' }] },
    config: () => ({ publicUrl: 'https://landq.example.com' }),
  };

  await stovepipeStory(options, async (world, pipe) => {
    await world.ended(await world.land('<!channel>&`_x_', { BAD: '' }));
    const { landedSha } = await world.ended(await world.land('subtle', { 'SLOW-BAD': '' }));
    await pipe.verdictOn(landedSha);
    await waitFor('five events', () => texts.length === 5);

    const page = 'https://landq.example.com/queues/main';
    for (const said of [
      `<${page}/requests/1|main/1> (\`&lt;!channel&gt;&amp;'_x_\`, submitted by \`admin\`) was rejected.\n\`Build 3 failed`,
      `landed as ${landedSha.slice(0, 12)}.`,
      `main is <${page}/validations/1|green> at`,
      `|red> at ${landedSha.slice(0, 12)} \`subtle\`.`,
      `The first bad commit is ${landedSha.slice(0, 12)} \`subtle\`, by`,
    ])
      expect(texts).toContainEqual(expect.stringContaining(said));
    expect(world.log).not.toContain('secret-path');

    const refused = await runCli(['up', '--only', 'conclude'], {
      ...world.envFor('second'),
      CHAT_URL: 'hooks.example.com/secret-path',
    });
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('CHAT_URL must hold an http') });
    expect(refused.stderr).not.toContain('secret-path');
  })().finally(() => server.close().closeAllConnections());
});
