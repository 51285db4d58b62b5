import type { MessageMetadata, Question, QueuedMessage, RequestView, TryView } from '@landq/contracts';

/** What the tools call. A hosted agent's backend uses the database, and that of `landq mcp` uses the API. */
export interface Backend {
  queue: string;
  /** The agent that is calling the tools. It is set only for an agent that landq hosts. */
  self?: { id: string; ask(question: Question): Promise<void> };
  /** What only a caller with a token of its own may do. */
  withToken?: {
    cancel(n: number, reason?: string): Promise<RequestView>;
    retry(n: number, reason?: string): Promise<RequestView>;
    try(n: number): Promise<TryView>;
    /** Those in flight, and then the latest that have ended. */
    ownRequests(limit: number): Promise<RequestView[]>;
  };
  send(agentId: string, content: string, messageMetadata?: MessageMetadata): Promise<object>;
  messages(agentId: string): Promise<QueuedMessage[]>;
  remove(agentId: string, messageId: string): Promise<unknown>;
  /** `pull` names the agent's open pull request that the commit replaces. */
  land(ref: string, pull?: number): Promise<RequestView>;
  request(n: number): Promise<RequestView>;
  submitTry(ref: string): Promise<TryView>;
  logTail(build: number, bytes: number): Promise<string>;
}
