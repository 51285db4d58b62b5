import fc from 'fast-check';
import { TOKEN, World } from '../support';
import { Script, TestAgent, withAgents } from './support';

const script = new Script();
let world, replicas, agentId;
beforeAll(async () => {
  world = await World.create(withAgents(script));
  await world.writeConfig();
  const started = await Promise.all(
    ['up', 'up.2'].map((name) => world.launch(name, ['--only', 'gateway,agent'])),
  );
  replicas = await Promise.all(
    started.map(async (replica) => ({ url: await replica.ready(), token: TOKEN })),
  );
  agentId = (await TestAgent.create(world)).id;
});
afterAll(async () => {
  await world.destroy();
  await script.remove();
  expect(world.errors).toEqual([]);
});

const Step = fc.record({
  verb: fc.constantFrom('enqueue', 'enqueue', 'enqueue', 'edit', 'hold', 'remove', 'now', 'stop', 'read'),
  pick: fc.nat(3),
});
const linkOf = (row) => row.metadata.queueInfo.queuedMessageId;
const unlessGone = (error) => expect(error.code).toBe('not-found');

/** What the clients were told of each entry. Each client changes only its own, so that it knows their text. */
class Book {
  contents = new Map();
  removed = new Set();
}

async function read(client, other, book) {
  const known = [...book.contents.keys()];
  const queue = await client.queue();
  // A reply shows the same queue as the last event that arrived before it.
  expect(queue).toEqual(client.seen('agent:queue:updated').at(-1)?.queue ?? []);
  const somewhere = new Set([...queue.map(({ id }) => id), ...(await other.rows('user')).map(linkOf)]);
  expect(known.filter((id) => !somewhere.has(id) && !book.removed.has(id))).toEqual([]);
}

async function play(client, other, steps, book) {
  const mine = [];
  for (const [at, { verb, pick }] of steps.entries()) {
    const messageId = mine.at(-1 - pick) ?? mine.at(-1) ?? 'none';
    const content = `${verb} ${at}`.replace('hold', 'draft');
    if (verb === 'enqueue') {
      const { id } = await client.enqueue(content);
      mine.push(id);
      book.contents.set(id, content);
    } else if (verb === 'edit' || verb === 'hold') {
      await client
        .call('agent.editQueuedMessage', { messageId, content, editing: verb === 'hold' })
        .then(() => book.contents.set(messageId, content), unlessGone);
    } else if (verb === 'remove') {
      book.removed.add(messageId);
      await client.call('agent.removeQueuedMessage', { messageId });
    } else if (verb === 'now')
      await client.call('agent.sendQueuedMessageNow', { messageId }).catch(unlessGone);
    else if (verb === 'stop') await client.call('agent.stop');
    else await read(client, other, book);
  }
  for (const { id, content } of (await client.queue()).filter(({ id }) => mine.includes(id))) {
    await client
      .call('agent.editQueuedMessage', { messageId: id, content, editing: false })
      .catch(unlessGone);
  }
}

function checkStream(events, book) {
  const [stored, left, returned] = [new Set(), new Set(), new Set()];
  let listed = [];
  for (const { type, data } of events) {
    if (type === 'agent:message') {
      expect(listed).toContain(data.queuedMessageId);
      expect(stored).not.toContain(data.queuedMessageId);
      stored.add(data.queuedMessageId);
    }
    if (type !== 'agent:queue:updated') continue;
    const ids = data.queue.map(({ id }) => id);
    const leaving = listed.filter((id) => !ids.includes(id));
    // A message that a stop has put back has a new ID, and has its row already.
    for (const { id, heldByStop } of data.queue) if (heldByStop) returned.add(id);
    const lost = leaving.filter((id) => !stored.has(id) && !book.removed.has(id) && !returned.has(id));
    const ghosts = ids.filter((id) => stored.has(id) || left.has(id));
    expect({ lost, ghosts }).toEqual({ lost: [], ghosts: [] });
    const staying = listed.filter((id) => ids.includes(id));
    // Only a stop puts entries ahead of others.
    const behind = data.queue.filter(({ id, heldByStop }) => listed.includes(id) || !heldByStop);
    expect(behind.map(({ id }) => id).slice(0, staying.length)).toEqual(staying);
    for (const id of leaving) left.add(id);
    listed = ids;
  }
  expect(listed).toEqual([]);
  return stored;
}

test('under concurrent changes on two replicas, no subscriber sees an entry in neither place, or a ghost', async () => {
  const plans = fc.array(fc.array(Step, { minLength: 15, maxLength: 25 }), { minLength: 4, maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(plans, async (steps) => {
      const clients = await Promise.all(steps.map((_, at) => TestAgent.watch(replicas[at % 2], agentId)));
      const before = (await clients[0].rows('user')).length;
      const book = new Book();
      await Promise.all(clients.map((client, at) => play(client, clients[at ^ 1], steps[at], book)));
      await clients[0].call('agent.retry');
      for (const client of clients) await client.until('idle');

      const rows = (await clients[0].rows('user')).slice(before);
      for (const client of clients) {
        expect([...checkStream(client.events, book)]).toEqual(rows.map(linkOf));
        expect(client.events).toEqual(clients[0].events);
      }
      for (const row of rows) expect(row.contentBlocks[0].text).toBe(book.contents.get(linkOf(row)));
      expect(rows.filter(({ unheard }) => unheard)).toEqual([]);
      for (const client of clients) client.rpc.close();
    }),
    { seed: 6, numRuns: 8, endOnFailure: true },
  );
  // A stop ends a process, but two never served the agent side by side, although both replicas took its messages.
  const marks = script.heard.map(({ mark }) => mark);
  expect(marks.filter((mark, at) => mark !== marks[at - 1])).toEqual([...new Set(marks)]);
});
