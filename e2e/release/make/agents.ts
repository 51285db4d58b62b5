import { waitFor } from '@landq/testing';
import { TestAgent, openRpc } from '../../agents/support';
import { QUESTION, WORK } from '../observe/agents';
import type { Site } from '../support/site';
import type { Driver } from './driver';

const ASK = `tool ask_question ${JSON.stringify(QUESTION)}`;
const [FIXER, BUSY, FAILED] = ['main/agent/1', 'main/agent/2', 'main/agent/3'];
const [ASKING, STOPPED, DELETED, UNHEARD] = ['team/agent/1', 'team/agent/2', 'team/agent/3', 'team/agent/4'];

const commitAndLand = (file: string): string =>
  `sh mkdir -p cli && touch cli/${file} && git add cli && git commit -qm ${file}\ntool land`;

async function as<T>(site: Site, id: string, work: (agent: TestAgent) => Promise<T>): Promise<T> {
  const agent = await TestAgent.watch(site.connection, id);
  return work(agent).finally(() => agent.rpc.close());
}

const pendingQuestion = async (agent: TestAgent): Promise<string> =>
  String((await agent.view()).metadata.pendingQuestionsMessageId);

const pendingPermission = (agent: TestAgent): Promise<string> =>
  waitFor('a permission request', async () => (await agent.view()).pendingPermissions[0]?.id);

/** Activity of each kind, permission requests with each answer, two open questions and a new name. */
async function askingHistory(asking: TestAgent): Promise<void> {
  await asking.does(`${WORK}\npermit read Read price.js\nend max_tokens`);
  for (const allow of [true, false]) {
    await asking.send('permit execute npm test');
    await asking.call('agent.answerPermission', { permissionId: await pendingPermission(asking), allow });
    await asking.until('idle');
  }
  for (const which of ['earlier', 'later']) await asking.does(`${which}\n${ASK}`);
  await asking.call('agent.rename', { name: 'careful' });
}

/** Turns that ended in each way: with a landing, an answer, a dismissal, an interrupt and a stop. */
export async function agentsHistory(main: Driver): Promise<void> {
  const rpc = await openRpc(main.site.connection);
  for (const name of ['fixer', 'busy', 'failed']) {
    await rpc.call('agent.create', { workspaceId: 'main', provider: 'scripted', name, idempotencyKey: name });
  }
  for (const name of ['asking', 'stopped', 'deleted', 'unheard']) {
    await rpc.call('agent.create', { workspaceId: 'team', provider: 'asking', name });
  }
  rpc.close();

  await as(main.site, ASKING, askingHistory);
  await as(main.site, DELETED, (deleted) => deleted.does('hello'));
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

/** A request and a question of one agent, a turn under way, a failed turn and a permission request. Answers the request's ID. */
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
  await as(site, ASKING, async (asking) => {
    await asking.send(`${WORK}\npermit edit Edit price.js`);
    await pendingPermission(asking);
  });
  await as(site, STOPPED, (stopped) => stopped.hold('never'));
  const { items } = await main.api.requests();
  return String(items.find(({ agentId }) => agentId === FIXER)?.id);
}

/** Opens a turn that no process has been given. The agent app must not be running. */
export async function openTurn(site: Site): Promise<void> {
  await as(site, FIXER, (fixer) => fixer.send('not begun'));
}

/** An unfinished stop and deletion, and a message that a stop holds. The agent app must not be running. */
export async function leaveStopAndDeletion(site: Site): Promise<void> {
  await as(site, STOPPED, (stopped) => stopped.call('agent.stop'));
  await as(site, UNHEARD, async (unheard) => {
    await unheard.send('never heard');
    await unheard.call('agent.stop');
  });
  await as(site, DELETED, (deleted) => deleted.call('agent.delete'));
}
