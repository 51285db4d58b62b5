import { readConversation } from '@landq/agents';
import { agentId, textOf, type TranscriptRow } from '@landq/contracts';
import type { Sql } from '@landq/database';
import type { AgentRow, Turn } from '@landq/storage';
import type { AgentClone } from './agent-clone';

const RECAP_ROWS = 20;
const RECAP_ROW_LENGTH = 4_000;

/**
 * Returns one text for each message of the turn. The process sees no metadata, so a sending agent is named in
 * the text.
 */
export const promptOf = ({ entries }: Turn): string[] =>
  entries.map(({ content, metadata }) => {
    // landq sets both of these or neither, and strips them from what callers send.
    const { fromAgentId, fromAgentName } = metadata ?? {};
    const isFromAgent = typeof fromAgentId === 'string' && typeof fromAgentName === 'string';
    return isFromAgent ? `[From the agent ${fromAgentId} (${fromAgentName})]\n${content}` : content;
  });

function recapOf(row: TranscriptRow): string {
  const questions = row.contentBlocks.flatMap((block) => (block.type === 'question' ? block.question : []));
  return JSON.stringify({
    role: row.role,
    from: row.metadata?.fromAgentId,
    text: [textOf(row), ...questions].join('\n').slice(0, RECAP_ROW_LENGTH),
  });
}

/**
 * Returns the instructions for a new process. It remembers nothing, so they include the end of the
 * transcript.
 */
export async function briefing(db: Sql, agent: AgentRow, turn: Turn, clone: AgentClone): Promise<string> {
  const { messages } = await readConversation(db, agent, { limit: RECAP_ROWS + turn.entries.length });
  // A model might carry out a stopped message that it finds here.
  const earlier = messages.filter(
    ({ id, unheard }) => !unheard && !turn.entries.some(({ rowId }) => rowId === id),
  );
  const lines = [
    `You are ${JSON.stringify(agent.name)}, the agent ${agentId(agent.queue, agent.n)} of the landq merge queue.`,
    `The working folder is your own git clone. ${clone.target} is the target, brought up to date before each turn.`,
    "You cannot fetch or push. To land work, commit it, call landq's land tool and end your turn: the result comes as a message.",
    "The try tool does the same with the queue's CI, and lands nothing.",
    `Start each new task from ${clone.target}. Use the ask_question tool when you need a person's decision.`,
  ];
  if (earlier.length > 0) {
    if (clone.isNew) lines.push('The clone is new: it holds only what you had handed to the land tool.');
    lines.push(
      'Your process was restarted. The conversation so far ended with these messages:',
      ...earlier.map(recapOf),
    );
  }
  clone.isNew = false;
  return `<landq-briefing>\n${lines.join('\n')}\n</landq-briefing>`;
}
