import { readSnapshot } from './snapshot';

const ANSWER = { type: 'question_answers', answeredQuestionsMessageId: 'asked' };
const row = (seq, id = `row ${seq}`, metadata = undefined) => ({ id, seq, metadata, contentBlocks: [] });

/** An agent with a queued answer, which drains just before the call with the number `drainsAt`. */
function agentThatDrains(drainsAt, delivered, rows = [row(1, 'asked')]) {
  let calls = 0;
  return {
    async call(method, { limit, nextToken }) {
      const drained = calls++ >= drainsAt;
      if (method === 'agent.getQueue')
        return { queue: drained ? [] : [{ id: 'entry', messageMetadata: ANSWER }] };
      if (method === 'agent.get') return { agent: { openQuestions: drained ? [] : ['asked'] } };
      const older = (drained ? [...rows, delivered] : rows).filter(
        ({ seq }) => seq < (nextToken ?? Infinity),
      );
      const messages = older.slice(-limit);
      return { messages, nextToken: older.length > limit ? String(messages[0].seq) : null };
    },
  };
}

describe.each([
  ['drained', row(2, 'fresh', { ...ANSWER, queueInfo: { queuedMessageId: 'entry' } })],
  ['sent now', row(2, 'entry', ANSWER)],
])('an answer that is %s', (_, delivered) => {
  test.each([0, 1, 2, 3])('before read %i shows once, and its question stays hidden', async (drainsAt) => {
    const { queue, rows, pendingQuestions } = await readSnapshot(agentThatDrains(drainsAt, delivered), 'a');

    expect(queue.length + rows.slice(1).length).toBe(1);
    expect(pendingQuestions).toEqual([]);
  });
});

test('it reads back to the rows that it knows, and to a question that is pages old', async () => {
  const rows = [row(1, 'asked'), ...Array.from({ length: 130 }, (_, n) => row(n + 2))];
  const agent = agentThatDrains(Infinity, undefined, rows);

  expect((await readSnapshot(agent, 'a', { rows: rows.slice(0, 3), earlier: null })).rows).toEqual(rows);
  expect((await readSnapshot(agent, 'a')).rows).toEqual(rows);
});
