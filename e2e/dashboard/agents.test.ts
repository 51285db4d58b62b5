import { agentStory, TestAgent } from '../agents/support';
import { browserTest, button, inBrowser, region, shows } from './suite';

const QUESTION = {
  header: 'Store',
  question: 'Which store?',
  options: [{ label: 'MySQL' }, { label: 'Redis' }],
};

/** From now on, records each change in how many visible elements match, after every change of the page. */
async function watchCount(page, selector, text = '') {
  const counts = await page.evaluateHandle(
    ([selector, text]) => {
      const counts = [];
      const count = () => {
        const { length } = [...globalThis.document.querySelectorAll(selector)].filter(
          (element) => element.checkVisibility() && element.textContent.includes(text),
        );
        if (counts.at(-1) !== length) counts.push(length);
      };
      const all = { subtree: true, childList: true, attributes: true, characterData: true };
      new globalThis.MutationObserver(count).observe(globalThis.document, all);
      count();
      return counts;
    },
    [selector, text],
  );
  return () => counts.jsonValue();
}

browserTest(
  "an agent's queue is edited, its question answered and its failure retried, and nothing flickers",
  agentStory(
    { agents: { flush: 'off' } },
    inBrowser(async (page, world, script) => {
      const transcript = page.getByRole('log');
      const entry = (text) => region(page, 'Queued messages').getByRole('listitem').filter({ hasText: text });
      async function say(text) {
        await page.getByLabel('Message', { exact: true }).fill(text);
        await page.keyboard.press('Enter');
      }
      await page.getByRole('link', { name: 'Agents' }).click();
      await button(page, 'New agent').click();
      await page.getByLabel('Name').fill('fixer');
      await page.keyboard.press('Enter');

      await say('hold one');
      await shows(transcript, 'holding one');
      for (const text of ['draft', 'mistake', 'hold two']) {
        await say(text);
        await entry(text).waitFor();
      }
      await button(entry('mistake'), 'Remove').click();
      await button(entry('draft'), 'Edit').click();
      await page.getByLabel('Queued message', { exact: true }).fill('<b>final</b>');
      await button(page, 'Save').click();
      await button(entry('<b>final</b>'), 'Edit').waitFor();
      const edited = await watchCount(page, '.said:not(.assistant)', '<b>final</b>');
      const urgent = await watchCount(page, '.said:not(.assistant)', 'hold two');
      const streamed = await watchCount(page, '.said.assistant', 'holding one');
      await button(entry('hold two'), 'Send now').click();
      await shows(transcript, 'holding two');
      script.open('two');
      await shows(transcript, 'heard <b>final</b>');
      expect([await edited(), await urgent(), await streamed()]).toEqual([[1], [1], [1]]);

      await say(`tool ask_question ${JSON.stringify(QUESTION)}`);
      await page.getByRole('radio', { name: 'Redis' }).check();
      await say('hold three');
      await shows(transcript, 'holding three');
      const question = await watchCount(page, '.questions');
      const answer = await watchCount(page, '.said:not(.assistant)', 'Store: Redis');
      await button(page, 'Answer').click();
      expect(await page.locator('.questions').isVisible()).toBe(false);
      await entry('Store: Redis').waitFor();
      script.open('three');
      await shows(transcript, 'heard Store: Redis');
      expect(await question()).toEqual([1, 0]);
      expect(await answer()).toEqual([0, 1]);

      const failing = await watchCount(page, '.said:not(.assistant)', 'refuse four');
      await say('refuse four');
      await shows(page.locator('.notice'), 'rate limit reached');
      script.open('four');
      await button(page, 'Retry').click();
      await shows(transcript, 'served');
      expect(await failing()).toEqual([0, 1]);

      const agent = await TestAgent.watch(world.api.connection, 'main/agent/1');
      expect((await agent.until('idle')).metadata.pendingQuestionsMessageId).toBe('');
      expect(await agent.texts('user')).not.toContain('mistake');

      // An abandoned edit must not hold its message for ever.
      await say('hold five');
      await shows(transcript, 'holding five');
      await say('later');
      await button(entry('later'), 'Edit').click();
      await button(page, 'Save').waitFor();
      await page.getByRole('link', { name: 'Agents' }).click();
      script.open('five');
      await agent.streamed('heard later');
      await shows(page.getByRole('link', { name: /fixer/ }), 'idle');
      agent.rpc.close();
    }),
  ),
);
