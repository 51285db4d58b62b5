import { startShared, TestAgent } from './support';

const KEY = 'key-of-the-model';
let world, end, agent;
beforeAll(async () => {
  ({ world, end } = await startShared({
    env: { VAULT_KEY: KEY },
    providers: { scripted: { env: { KEY: { fromEnv: 'VAULT_KEY' } } } },
  }));
  agent = await TestAgent.create(world);
});
afterAll(async () => expect(await end()).toEqual([]));

/** The script is stored as a person's message, so it spells the key with JSON escapes. */
const step = (word, value) => `${word} ${JSON.stringify(value).replaceAll('key-', '\\u006bey-')}`;
const report = (sessionUpdate, fields) => step('report', { sessionUpdate, ...fields });
const piece = (text) => report('agent_message_chunk', { content: { type: 'text', text } });
const lastRow = async () => (await agent.rows()).at(-1);

afterEach(async () => {
  expect(JSON.stringify([agent.events, await agent.rows(), world.log])).not.toContain(KEY);
});

test('a key is masked in a reply, however it is split, and the text around it is whole', async () => {
  const reply = await agent.does(
    [
      'sh echo $KEY; echo $KEY | base64',
      ...['It is key-of', '-the-', 'model, or key-of-'].map(piece),
      report('tool_call', { toolCallId: 'amid', title: 'Look' }),
      piece('the-model, not a key'),
      report('tool_call', { toolCallId: 'after', title: 'Look' }),
      piece('Keep the key'),
    ].join('\n'),
  );

  expect(reply).toBe('[secret]\n[secret]\nIt is [secret], or [secret], not a key\n\nKeep the key');
  expect(
    agent
      .seen('chat:stream:delta')
      .map(({ content }) => content)
      .join(''),
  ).toBe(reply);
});

test('a reply that is cut off inside the key does not show its beginning', async () => {
  expect(await agent.does(`${piece('It is key-of-the-mo')}\nend max_tokens`)).toBe('It is [secret]');
});

test("the tools' credential is masked in a reply", async () => {
  const { env } = JSON.parse(await agent.does('server'));
  expect(env).toContainEqual({ name: 'LANDQ_AGENT_CREDENTIAL', value: '[secret]' });
});

test("a key is masked in a diff's path, in unfinished output and in a permission request", async () => {
  const diff = { type: 'diff', path: KEY, newText: encodeURIComponent(`${KEY}\n`) };
  await agent.does(
    [
      report('tool_call', { toolCallId: 'edit', title: KEY, content: [diff] }),
      report('tool_call', {
        toolCallId: 'run',
        title: 'env',
        status: 'in_progress',
        rawOutput: 'KEY=key-of-the',
      }),
      report('tool_call', { toolCallId: 'execute', title: `curl -u ${KEY}`, rawInput: { key: KEY } }),
      'permit execute',
    ].join('\n'),
  );

  expect((await lastRow()).activity).toMatchObject([
    { title: '[secret]', diffs: [{ path: '[secret]' }] },
    { output: 'KEY=[secret]' },
    { id: 'execute' },
    { type: 'permission', title: 'curl -u [secret]', detail: 'key: "[secret]"' },
  ]);
});

test('a key is masked in a question, and in a message to another agent', async () => {
  const other = await TestAgent.create(world);
  const question = { header: KEY, question: `Use ${KEY}?`, options: [{ label: KEY, description: KEY }] };
  const message = { agentId: other.id, content: `Use ${KEY}`, messageMetadata: { [KEY]: [{ key: KEY }] } };
  await agent.does([step('tool ask_question', question), step('tool send_message', message)].join('\n'));

  expect((await lastRow()).contentBlocks.at(-1)).toMatchObject({
    header: '[secret]',
    question: 'Use [secret]?',
    options: [{ label: '[secret]', description: '[secret]' }],
  });
  await other.until('idle');
  expect(await other.rows('user')).toMatchObject([
    { contentBlocks: [{ text: 'Use [secret]' }], metadata: { '[secret]': [{ key: '[secret]' }] } },
  ]);
});

test('a key is masked in the messages of the commits that an agent submits', async () => {
  const commit = (file, message) => `sh touch ${file} && git add ${file} && git commit -qm "${message}"`;
  const reply = await agent.does(
    [commit('one', 'Use $KEY'), commit('two', 'Tidy up'), 'tool land'].join('\n'),
  );
  const { id, changes } = JSON.parse(reply);

  expect(await world.repo.onRemote('log', '--format=%s', `main..${changes[0].sha}`)).toBe(
    'Tidy up\nUse [secret]',
  );
  world.ci.runFreely();
  expect(await world.outcomes(id)).toEqual(['landed']);
  expect(await world.repo.files()).toEqual(expect.arrayContaining(['one', 'two']));
  expect(await world.repo.onRemote('log', 'main')).not.toContain(KEY);
});
