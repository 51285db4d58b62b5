import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { QueueClient } from '@landq/client';
import { waitFor } from '@landq/testing';
import { storedText, runCli, story, World } from '../support';

const PASSWORD = 'made-up-p4ssword';
const DB_URL = `mysql://tests:${PASSWORD}@db.invalid/shop`;
const SECRET_ENV = { DB_URL: { fromEnv: 'TEST_DB_URL' }, MODE: 'test' };

/** Prints the secret in two writes, its password alone, and both in a report. */
const LEAKY_TEST = `printf 'url: %.20s' "$DB_URL"; sleep 0.3; echo "\${DB_URL#????????????????????}"
echo "password: $(echo "$DB_URL" | sed 's/.*:\\(.*\\)@.*/\\1/'), mode: $MODE, ambient: $AMBIENT, ci: $CI"
echo "<testsuite><testcase name='reaches $DB_URL'><failure message='no $DB_URL'/></testcase></testsuite>" > report.xml
exit 1`;

test('a secret is masked in all that is stored or sent, and reaches only its own queue', async () => {
  const heard = [];
  const server = createServer(
    (request, response) => void text(request).then((body) => response.end(String(heard.push(body)))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const webhooks = [
    { url: `http://127.0.0.1:${server.address().port}`, secretEnv: 'HOOK', events: ['rejected'] },
  ];
  const options = {
    files: { 'test.sh': 'true' },
    env: { TEST_DB_URL: DB_URL, AMBIENT: 'made-up-ambient', HOOK: 'whsec_c2VjcmV0' },
    queue: { webhooks, build: { command: 'sh test.sh', reports: ['report.xml'], env: SECRET_ENV } },
    config: (main) => ({
      queues: { main, other: { repo: main.repo, build: { command: '! env | grep made-up' } } },
    }),
  };

  await story(options, async (world) => {
    const { reason } = await world.ended(await world.land('leaky', { 'test.sh': LEAKY_TEST }));
    expect(reason.tests).toEqual([{ classname: '', name: 'reaches [secret]', message: 'no [secret]' }]);
    expect((await world.api.call(`/builds/${reason.build}/log`)).text).toBe(
      'url: [secret]\npassword: [secret], mode: test, ambient: , ci: true\n',
    );
    await waitFor('the webhook', () => heard.length > 0);
    expect([heard[0], await storedText(world.store.db), world.log].join()).not.toContain(PASSWORD);

    await world.repo.commit('plain', { plain: '' });
    const other = new QueueClient(world.api.connection, 'other');
    const { id } = await other.submit({ changes: ['plain'] });
    expect(await waitFor('it to end', async () => (await other.request(id)).reason)).toMatchObject({
      kind: 'landed',
    });
  })().finally(() => server.close());
});

test('doctor names the variables that a command will not get, and no worker starts without a secret', async () => {
  const command = `for f in *; do check "$f" "$API_KEY" \${REGION:-eu} $MODE $LANDQ_SCOPES $PATH '$QUOTED'; done`;
  const world = await World.create({
    queue: { build: { command, env: SECRET_ENV, readable: ['~/no-such-file'] } },
  });
  try {
    await expect(world.start()).rejects.toThrow(
      /exited with 2: .*"fromEnv" names TEST_DB_URL, which is not set/s,
    );
    const { stdout } = await runCli(['doctor', '--no-probe'], world.envFor('doctor'));
    expect(stdout).toMatch(/warning +readable +~\/no-such-file does not exist/);
    expect(stdout).toMatch(/problem +env +"fromEnv" names TEST_DB_URL/);
    expect(stdout).toMatch(
      /warning +env +The commands of "build" mention API_KEY, REGION, which they will not get/,
    );
  } finally {
    await world.destroy();
  }
});
