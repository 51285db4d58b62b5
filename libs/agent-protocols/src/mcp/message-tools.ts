import { MessageContent, Metadata, Question } from '@landq/contracts';
import { z } from 'zod';
import type { AddTool } from './add-tool';
import type { Backend } from './backend';

export function addMessageTools(add: AddTool, backend: Backend): void {
  const { self } = backend;
  const agentId = z.string().describe(`An agent's ID, such as ${backend.queue}/agent/1`);
  const queueOwner = self ? agentId.default(self.id) : agentId;

  if (self) {
    add(
      'ask_question',
      'Ask a person a question. It is shown when your turn ends, and the answer comes as a later message.',
      Question.shape,
      (question) => self.ask(question).then(() => 'It will be shown when your turn ends.'),
    );
  }
  add(
    'send_message',
    'Send a message to an agent. If it is busy, the message waits in its queue.',
    { agentId, content: MessageContent, messageMetadata: Metadata.optional() },
    (input) => backend.send(input.agentId, input.content, input.messageMetadata),
  );
  add('get_queue', 'List the messages that wait for an agent.', { agentId: queueOwner }, async (input) => ({
    queue: await backend.messages(input.agentId),
  }));
  add(
    'remove_queued_message',
    `Take a waiting message out of an agent's queue.${self ? ' It must be one that you sent.' : ''}`,
    { agentId: queueOwner, messageId: z.string() },
    (input) => backend.remove(input.agentId, input.messageId).then(() => ({ success: true })),
  );
}
