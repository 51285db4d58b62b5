import { waitFor } from '@landq/testing';
import { startShared, TestAgent } from '../agents/support';
import { claude, codex, gemini, report } from '../agents/support/shapes';
import { browserTest, button, inBrowser, region, shows } from './suite';

let world, script, end;
beforeAll(async () => {
  ({ world, script, end } = await startShared({
    agents: { maxRounds: 1 },
    providers: { scripted: { permissions: 'ask', cancelTimeout: '5m' } },
  }));
});
afterAll(async () => expect(await end()).toEqual([]));

const pathOf = (agent) => `/queues/main/agents/${agent.id.split('/').at(-1)}`;
const ask = (header) =>
  `tool ask_question ${JSON.stringify({ header, question: `${header}?`, options: [{ label: `${header} one` }] })}`;
const composer = (page) => page.getByLabel('Message', { exact: true });
const editor = (page) => page.getByLabel('Queued message', { exact: true });
const entry = (page, text) => region(page, 'Queued messages').getByRole('listitem').filter({ hasText: text });

/** Makes a test's body, which is given the page of a new agent. */
const withAgent = (play) => () =>
  inBrowser(async (page) => {
    const agent = await TestAgent.create(world);
    await page.goto(pathOf(agent));
    await composer(page).waitFor();
    await play(page, agent).finally(() => agent.rpc.close());
  })(world);

browserTest(
  'a reload keeps the reply so far, its work, a permission request and a draft; Stop says "stopping" and marks the reply',
  withAgent(async (page, agent) => {
    const call = {
      sessionUpdate: 'tool_call',
      toolCallId: '1',
      kind: 'execute',
      title: 'npm test',
      rawOutput: '3 passed',
    };
    await agent.send(`so far\nreport ${JSON.stringify(call)}\npermit execute rm -rf build\nslow stop`);
    await composer(page).fill('a draft');
    await button(page, 'Allow').waitFor();
    await page.getByRole('link', { name: 'Agents' }).click();
    await page.goBack();
    await page.reload();

    const reply = page.locator('.said.assistant');
    await shows(reply, 'heard so far');
    expect(await composer(page).inputValue()).toBe('a draft');
    expect(await reply.getByText('3 passed').count()).toBe(0);
    await reply.getByText('npm test').click();
    await shows(reply, '3 passed');
    await button(page, 'Allow').click();
    await shows(reply, 'allowed by admin');
    await shows(reply, 'holding stop');

    await button(page, 'Stop').click();
    await shows(region(page, 'Conversation'), /^stopping$/i);
    await shows(reply, 'Cut short. It was stopped by admin.');
    script.open('stop');
    await shows(region(page, 'Conversation'), /^idle$/i);
  }),
);

browserTest(
  'a reply is Markdown, with no raw HTML, script link or remote image',
  withAgent(async (page, agent) => {
    const text =
      '**bold** <b id="raw">raw</b>\n\n![cat](http://127.0.0.1:9/cat.png) [run](javascript:alert(1))\n\n```\ncode &amp; more\n```\n\n&copy;';
    await agent.does(`say ${JSON.stringify(text)}`);
    const reply = page.locator('.said.assistant');
    await shows(reply, '©');

    expect(await reply.locator('strong, pre').allInnerTexts()).toEqual(['bold', 'code &amp; more\n']);
    expect(await reply.locator('b, img').count()).toBe(0);
    expect(await reply.getByRole('link').allInnerTexts()).toEqual([expect.stringContaining('Image: cat')]);
    await shows(reply, '<b id="raw">');
  }),
);

browserTest(
  'a message whose answer was lost is heard once when it is sent again',
  withAgent(async (page, agent) => {
    let dropsAnswer = true;
    await page.routeWebSocket(/\/ws/, (socket) => {
      const server = socket.connectToServer();
      server.onMessage((frame) => {
        if (!dropsAnswer || !String(frame).includes('"queued":false')) return socket.send(frame);
        dropsAnswer = false;
        void socket.close();
      });
    });
    await page.reload();
    await composer(page).fill('only once');
    await page.keyboard.press('Enter');
    await shows(page, 'It may have arrived');
    await shows(page.getByRole('log'), 'heard only once');

    await waitFor('the second send to be answered', async () => {
      if (await composer(page).inputValue()) await button(page, 'Send').click();
      return page.evaluate(() => globalThis.sessionStorage.length === 0);
    });
    await agent.until('idle');
    expect(await agent.texts()).toEqual(['only once', 'heard only once']);
  }),
);

browserTest(
  'a second question keeps the first and its typed answer, and each question gives one answer',
  withAgent(async (page, agent) => {
    const words = (header) => page.getByLabel(`${header}, in your own words`);
    await agent.does(`${ask('Store')}\n${ask('Tax')}`);
    await page.getByRole('radio', { name: 'Store one' }).check();
    await words('Store').fill('neither');
    await agent.does(ask('Name'));
    await words('Name').waitFor();

    await words('Store').press('Enter');
    await page.keyboard.press('Space');
    await words('Tax').press('Enter');
    await shows(page.getByRole('log'), 'heard Tax');
    expect((await agent.texts('user')).at(-1)).toBe('Store: neither\nTax: Tax one');
    await button(page, 'Dismiss').click();
    await words('Name').waitFor({ state: 'detached' });
  }),
);

browserTest(
  'an edit warns of the order, is told when it ends elsewhere, keeps its text, and is released when its tab closes',
  withAgent(async (page, agent) => {
    await agent.hold('edits');
    const first = await agent.enqueue('first');
    await agent.enqueue('second');
    await button(entry(page, 'first'), 'Edit').click();
    await editor(page).fill('rewritten');
    await shows(page, 'the messages behind this one go first');

    await agent.call('agent.editQueuedMessage', { messageId: first.id, content: 'first' });
    await shows(page, 'This edit was ended elsewhere');
    script.open('edits');
    await shows(page, 'delivered or removed without your changes');
    await button(page, 'Send as a new message').click();
    await shows(page.getByRole('log'), 'heard rewritten');

    await agent.until('idle');
    await agent.hold('closed');
    await agent.enqueue('third');
    await button(entry(page, 'third'), 'Edit').click();
    await editor(page).waitFor();
    await page.goto('about:blank');
    script.open('closed');
    await agent.streamed('heard third');
  }),
);

const numbered = (count, lineOf) => Array.from({ length: count }, (_, n) => lineOf(n));
const card = (page) => page.getByRole('group', { name: 'Permission request' });

browserTest(
  "each program's requests can be read whole before they are allowed, and are on record afterwards",
  withAgent(async (page, agent) => {
    const lines = numbered(500, (n) => `echo "this is step ${n}";`);
    const command = lines.join('\n');
    const files = numbered(25, (n) => ({ path: `src/${n}.js`, line: `${'new '.repeat(100)}${n};` }));
    const requests = [
      [claude.runs(command), [command, 'run_in_background: true']],
      [claude.replacesAll('tax.js', '20', '10'), ['-20', '+10', 'replace_all: true']],
      [codex.runs(command, 'Run the steps', '/srv/other'), [...lines, 'cwd: /srv/other']],
      [
        codex.patches([...files, { path: 'LICENSE', movesTo: 'unused.txt', line: 'moved' }]),
        [...files.map(({ line }) => `+${line}`), 'LICENSE', 'move_path: unused.txt'],
      ],
      [gemini.runs(command), [command]],
      [gemini.writes('steps.sh', command), lines.map((line) => `+${line}`)],
    ];
    for (const [steps, wanted] of requests) {
      await agent.send(steps);
      const text = await card(page).innerText();
      expect(wanted.filter((part) => !text.includes(part))).toEqual([]);
      const isCutOff = (box) => box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth;
      expect(await card(page).locator('pre').evaluate(isCutOff)).toBe(false);
      await button(page, 'Allow').click();
      await card(page).waitFor({ state: 'detached' });
      await agent.until('idle');
    }

    // Codex has announced no call, so only the request says what was allowed.
    const allowed = page.locator('details', { hasText: 'Run the steps' });
    await allowed.locator('summary').click();
    await shows(allowed, /step 0"[^]*characters left out[^]*step 499"/);
  }),
);

browserTest(
  'activity is shown or said to be left out, with colours; a table keeps whole words; a heard message is not marked',
  withAgent(async (page, agent) => {
    const edit = (title, newText) =>
      report('tool_call', {
        toolCallId: title,
        title,
        kind: 'edit',
        content: numbered(25, (n) => ({ type: 'diff', path: `${n}.js`, newText })),
      });
    const table = `| Status | b | c | d | e |\n|-|-|-|-|-|\n| ok ${`| ${'many words '.repeat(30)}`.repeat(4)}|`;
    const steps = [
      'think shown',
      edit('Small edit', 'a'),
      edit('Large edit', 'a'.repeat(3_000)),
      codex.fails('make', '\x1b[31mNo rule\x1b[0m to make it'),
      `say ${JSON.stringify(table)}`,
    ];
    await agent.send(steps.join('\n'));
    await shows(page.locator('.said.user'), 'think shown');
    await page.getByText('not heard yet').waitFor({ state: 'detached' });
    script.open('shown');
    await agent.until('idle');
    // Only a stored reply has a time, and storing it folds its activity again.
    await page.locator('.said.assistant time').waitFor();

    const reply = page.locator('.said.assistant');
    for (const title of ['Small edit', 'Large edit', 'make'])
      await reply.locator('summary', { hasText: title }).click();
    await shows(reply.locator('details', { hasText: 'Small edit' }), '24.js');
    await shows(reply, '5 changed files left out');
    await shows(reply, /^No rule to make it$/);
    const colourOf = (text) =>
      reply.getByText(text).evaluate((part) => globalThis.getComputedStyle(part).color);
    expect(await colourOf(/^No rule$/)).not.toBe(await colourOf(/^No rule to make it$/));
    const linesIn = (cell) => {
      const range = globalThis.document.createRange();
      range.selectNodeContents(cell);
      return range.getClientRects().length;
    };
    expect(await reply.locator('th').first().evaluate(linesIn)).toBe(1);
  }),
);

browserTest(
  'a request that arrives while the reader is scrolled up is pointed out',
  withAgent(async (page, agent) => {
    const long = numbered(200, (n) => `Paragraph ${n} of the reply.`).join('\n\n');
    await agent.send(`say ${JSON.stringify(long)}\nhold reading\npermit execute make`);
    await shows(page.locator('.said.assistant'), 'holding reading');
    expect(await page.locator('.said.assistant p').count()).toBe(200);
    await page.getByRole('log').evaluate(
      (log) =>
        new Promise((resolve) => {
          log.addEventListener('scroll', resolve);
          log.scrollTo({ top: 0 });
        }),
    );
    script.open('reading');

    const pointer = page.getByRole('button', { name: /asks for permission/ });
    await pointer.click();
    await pointer.waitFor({ state: 'detached' });
    expect(await page.title()).toMatch(/^Asks for permission/);
    await button(page, 'Refuse').click();
  }),
);

browserTest(
  'a stopped message stays held when its edit is discarded or saved, and the second who saves is told',
  withAgent(async (page, agent) => {
    await agent.send('slow held');
    await agent.streamed('holding held');
    await agent.send('stopped', { priority: 'interrupt' });
    await agent.call('agent.stop');
    script.open('held');
    await agent.until('idle');

    await button(page, 'Edit').click();
    await editor(page).waitFor();
    await button(page, 'Discard edit').click();
    await shows(page, 'stopped before it was heard');
    await button(page, 'Edit').click();
    await editor(page).fill('mine');
    const [{ id: messageId }] = await agent.queue();
    await agent.call('agent.editQueuedMessage', { messageId, content: 'theirs' });
    await shows(page.getByRole('alert'), 'theirs');
    expect(await button(page, 'Save').count()).toBe(0);
    await button(page, 'Replace it with mine').click();
    await shows(entry(page, 'stopped before it was heard').locator('p'), 'mine');
    expect(await agent.view()).toMatchObject({ status: 'idle', hasHeldMessage: true });

    await button(page, 'Send now').click();
    await shows(page.getByRole('log'), 'heard mine');
  }),
);

browserTest(
  'the list finds an agent by the status that it shows, and the second who answers keeps the typed text',
  withAgent(async (page, agent) => {
    await agent.does(ask('Store'));
    await page.getByLabel('Store, in your own words').fill('Redis');
    await page.getByRole('link', { name: 'Agents' }).click();
    await page.getByLabel('Search agents').fill(`waiting ${agent.id}`);
    const row = page.getByRole('link', { name: agent.id });
    await waitFor('one agent to be listed', async () => (await page.locator('.rows .row').count()) === 1);
    await shows(row, 'waits for an answer');

    await agent.hold('answers');
    const [answeredQuestionsMessageId] = (await agent.view()).openQuestions;
    await agent.enqueue('MySQL', { type: 'question_answers', answeredQuestionsMessageId });
    await page.getByLabel('Search agents').fill(`running ${agent.id}`);
    await shows(row, 'running');
    await row.getByText('waits for an answer').waitFor({ state: 'detached' });

    await row.click();
    await shows(page.getByRole('alert'), 'answered or dismissed meanwhile');
    await button(page, 'Send as a new message').click();
    script.open('answers');
    await shows(page.getByRole('log'), 'heard Store: Redis');
  }),
);

browserTest(
  'the page and the list say when a request is in flight or the rounds are used up; an agent is renamed and deleted',
  withAgent(async (page, agent) => {
    await agent.does('sh touch BAD && git add -A && git commit -qm bad\ntool land');
    await shows(page, /Its request .* is in flight/);
    await button(page, 'Rename').click();
    await page.getByLabel('New name').fill('unlucky');
    await button(page, 'Rename it').click();
    await page.getByRole('heading', { name: 'unlucky', exact: true }).waitFor();
    await page.getByRole('link', { name: 'Agents' }).click();
    const row = page.getByRole('link', { name: /unlucky/ });
    await shows(row, 'In flight: main/1');

    world.ci.runFreely();
    await shows(row, /rounds/);
    await row.click();
    await shows(page, 'It has used up its rounds');
    await button(page, 'Delete').click();
    await button(page, 'Delete it').click();
    await shows(page, 'Deleted unlucky.');
    await page.getByLabel('Search agents').waitFor();
    await row.waitFor({ state: 'detached' });
  }),
);

browserTest(
  "among 30 agents and 3,000 messages, a page shows only a few, and keeps the reader's place",
  withAgent(async (page, agent) => {
    const n = Number(agent.id.split('/').at(-1));
    const rows = Array.from({ length: 3_000 }, (_, at) => [
      'main',
      n,
      at + 1,
      `old-${at}`,
      'user',
      JSON.stringify([{ type: 'text', text: `message ${at}.` }]),
      Date.now(),
    ]);
    await world.store.db.run(
      'INSERT INTO agent_rows (queue, agent, seq, id, role, blocks, created_at) VALUES ?',
      [rows],
    );
    await world.store.db.run('UPDATE agents SET last_row = 3000 WHERE n = ?', [n]);
    for (let at = 0; at < 30; at++)
      await agent.rpc.call('agent.create', {
        workspaceId: 'main',
        provider: 'scripted',
        name: `crowd-${at}`,
      });
    await page.reload();
    await shows(page, 'message 2999.');
    expect(await page.locator('.said').count()).toBe(50);

    const earlier = button(page, 'Show earlier messages');
    const place = async () => Math.round((await page.getByText('message 2950.').boundingBox()).y);
    await earlier.scrollIntoViewIfNeeded();
    const before = await place();
    await earlier.click();
    await page.getByText('message 2900.').waitFor({ state: 'attached' });
    await agent.does('news');
    await page.getByText('heard news').waitFor({ state: 'attached' });
    expect(Math.abs((await place()) - before)).toBeLessThanOrEqual(1);

    await page.getByRole('link', { name: 'Agents' }).click();
    await page.getByLabel('Search agents').fill('crowd-2');
    await page.keyboard.press('Enter');
    await waitFor('11 agents to be listed', async () => (await page.locator('.rows .row').count()) === 11);
  }),
);
