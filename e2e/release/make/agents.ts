import { TestAgent, openRpc } from '../../agents/support';
import { QUESTION } from '../observe/agents';
import type { Site } from '../support/site';
import type { Driver } from './driver';

const ASK = `tool ask_question ${JSON.stringify(QUESTION)}`;
const [FIXER, BUSY, FAILED] = ['main/agent/1', 'main/agent/2', 'main/agent/3'];

const commitAndLand = (file: string): string =>
  `sh mkdir -p cli && touch cli/${file} && git add cli && git commit -qm ${file}\ntool land`;

async function as<T>(site: Site, id: string, work: (agent: TestAgent) => Promise<T>): Promise<T> {
  const agent = await TestAgent.watch(site.connection, id);
  return work(agent).finally(() => agent.rpc.close());
}

const pendingQuestion = async (agent: TestAgent): Promise<string> =>
  String((await agent.view()).metadata.pendingQuestionsMessageId);

/** Turns that ended in each way: with a landing, an answer, a dismissal, an interrupt and a stop. */
export async function agentsHistory(main: Driver): Promise<void> {
  const rpc = await openRpc(main.site.connection);
  for (const name of ['fixer', 'busy', 'failed']) {
    await rpc.call('agent.create', { workspaceId: 'main', provider: 'scripted', name, idempotencyKey: name });
  }
  rpc.close();

  await as(main.site, FIXER, async (fixer) => {
    await fixer.send(commitAndLand('by-agent'), { messageId: 'task-1', messageMetadata: { ticket: 7 } });
    await fixer.streamed('heard Your request');
    await fixer.until('idle');

    await fixer.does(ASK);
    const answer = { type: 'question_answers', answeredQuestionsMessageId: await pendingQuestion(fixer) };
    await fixer.send('Store: MySQL', { messageMetadata: answer });
    await fixer.until('idle');
    await fixer.does(ASK);
    await fixer.call('agent.dismissQuestions', { messageId: await pendingQuestion(fixer) });
    await fixer.until('idle');
    await fixer.does(`tool send_message ${JSON.stringify({ agentId: BUSY, content: 'hello' })}`);

    await fixer.hold('interrupted');
    await fixer.send('hold stopped', { priority: 'interrupt' });
    await fixer.streamed('holding stopped');
    for (const content of ['one', 'two']) await fixer.enqueue(content);
    await fixer.call('agent.stop');
    await fixer.until('idle');
  });
}

/** A request and a question of one agent, a turn under way, and a failed turn. Answers the request's ID. */
export async function agentsInFlight(main: Driver): Promise<string> {
  const { site } = main;
  await as(site, FIXER, (fixer) => fixer.does(`${commitAndLand('build-HOLD-never')}\n${ASK}`));
  await as(site, BUSY, async (busy) => {
    await busy.send(`${ASK}\nhold last`);
    await busy.streamed('holding last');
    await busy.send('sent while busy', { messageId: 'task-2' });
    await busy.enqueue('queued', { ticket: 8 });
    const { id } = await busy.enqueue('draft');
    await busy.call('agent.editQueuedMessage', { messageId: id, content: 'being edited', editing: true });
  });
  await as(site, FAILED, async (failed) => {
    await failed.send('refuse last');
    await failed.until('failed');
  });
  const { items } = await main.api.requests();
  return String(items.find(({ agentId }) => agentId === FIXER)?.id);
}

/** Opens a turn that no process has been given. The agent app must not be running. */
export async function openTurn(site: Site): Promise<void> {
  await as(site, FIXER, (fixer) => fixer.send('not begun'));
}
