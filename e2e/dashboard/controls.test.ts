import { Script, TestAgent } from '../agents/support';
import { GitHubStage } from '../forge/github/stage';
import { playsOn } from '../forge/scene';
import { browserTest, button, inBrowser, shows } from './suite';

const QUESTION = { header: 'Store', question: 'Which store?', options: [{ label: 'MySQL' }] };

async function pullRequestLinks(page, scene) {
  const { world, stage } = scene;
  const pulls = [await scene.open('a'), await scene.open('b')];
  const links = async () => {
    await page
      .getByRole('link', { name: /^Pull request/ })
      .first()
      .waitFor();
    return page
      .getByRole('link', { name: /^Pull request/ })
      .evaluateAll((all) => all.map(({ textContent, href, target }) => [textContent, href, target]));
  };
  const linkTo = (pull) => [`Pull request ${pull}`, `${stage.url}/acme/shop/pull/${pull}`, '_blank'];

  // A single pull request is linked in the heading and among the facts. A stack has only the latter.
  const single = await world.submit(`#${pulls[0]}`);
  await page.goto('/queues/main/requests/1');
  expect(await links()).toEqual([linkTo(1), linkTo(1)]);
  await world.api.cancel(single);

  const stack = await world.submit(pulls.map((pull) => `#${pull}`));
  await page.goto('/queues/main/requests/2');
  expect(await links()).toEqual([linkTo(1), linkTo(2)]);
  await world.api.cancel(stack);
}

async function stopAndEarlierMessages(page, agent) {
  const notes = Array.from({ length: 55 }, (_, n) => `note ${n}`);
  await agent.hold('one');
  for (const note of notes) await agent.enqueue(note);

  await page.goto('/queues/main/agents/1');
  await button(page, 'Stop').click();
  await agent.until('idle');
  expect(agent.seen('agent:stream:end').map(({ stopReason }) => stopReason)).toEqual([
    'cancelled',
    'end_turn',
  ]);
  await button(page, 'Stop').waitFor({ state: 'detached' });

  // A fresh page has only the latest 50 rows.
  await page.reload();
  const messages = page.locator('.said.user p');
  await button(page, 'Show earlier messages').waitFor();
  expect(await messages.allTextContents()).toEqual(notes.slice(-49));
  await button(page, 'Show earlier messages').click();
  await button(page, 'Show earlier messages').waitFor({ state: 'detached' });
  expect(await messages.allTextContents()).toEqual(['hold one', ...notes]);
}

async function dismiss(page, agent) {
  await agent.does(`tool ask_question ${JSON.stringify(QUESTION)}`);
  const asked = (await agent.view()).metadata.pendingQuestionsMessageId;
  const form = page.getByRole('form', { name: 'Questions' });

  await button(form, 'Dismiss').click();
  await shows(page.getByRole('log'), 'heard Your questions were dismissed');
  expect(await form.count()).toBe(0);
  expect((await agent.until('idle')).metadata).toEqual({
    pendingQuestionsMessageId: '',
    dismissedQuestionsMessageId: asked,
  });
}

browserTest(
  "a request links to its pull requests, and an agent's page stops a turn, shows earlier messages and dismisses a question",
  playsOn(GitHubStage.create)({ unstarted: true, forge: { approvals: 1 } }, async (scene) => {
    const { world } = scene;
    const script = new Script();
    world.options.config = () => ({ agents: { providers: { scripted: script.provider } } });
    const agent = await TestAgent.create(await world.start());
    try {
      await inBrowser(async (page) => {
        await pullRequestLinks(page, scene);
        await stopAndEarlierMessages(page, agent);
        await dismiss(page, agent);
      })(world);
    } finally {
      agent.rpc.close();
      await script.remove();
    }
  }),
);
