import type {
  Actor,
  AgentEventBody,
  AgentView,
  ContentBlock,
  MessageMetadata,
  Question,
  TranscriptRow,
} from '@landq/contracts';
import { table } from '@landq/database';

export interface AgentKey {
  queue: string;
  n: number;
}

/** A message on its way to an agent. */
export interface Entry {
  id: string;
  content: string;
  queuedAt: number;
  turnId: string;
  metadata?: MessageMetadata;
  editing?: true;
  requeued?: true;
  /** Its row in the transcript, once it has one. */
  rowId?: string;
}

export interface Turn {
  id: string;
  /** A redelivery has the same ID and a new number, so the number is what fences off a late writer. */
  n: number;
  entries: Entry[];
  /** The ID that the assistant row will have. */
  replyId: string;
  questions: Question[];
  /** A process has been given it. */
  begun: boolean;
}

export interface AgentRow extends AgentKey {
  name: string;
  provider: string;
  keyHash: string | null;
  /** The message queue. It is bounded, and every change to it publishes all of it, so it is one value. */
  entries: Entry[];
  turn: Turn | null;
  turnOpenedAt: number | null;
  /** What the open turn has streamed. It is stored, so that any replica can end the turn and keep it. */
  reply: string;
  lastTurn: number;
  lastRow: number;
  markers: AgentView['metadata'];
  /** Why its queue is held. */
  error: string | null;
  /** Turns that failed in a row. */
  failures: number;
  /** Requests that failed since one landed or a person wrote. */
  rounds: number;
  owner: string | null;
  /** Tells its present clone from one that it left behind on another host. */
  cloneId: string | null;
}
export const agents = table<AgentRow>('agents', {
  key: ['queue', 'n'],
  json: ['entries', 'turn', 'reply', 'markers'],
});

export interface StoredRow {
  queue: string;
  agent: number;
  seq: number;
  id: string;
  role: TranscriptRow['role'];
  blocks: ContentBlock[];
  metadata: MessageMetadata | null;
  createdAt: number;
}
export const agentRows = table<StoredRow>('agent_rows', {
  key: ['queue', 'agent', 'seq'],
  json: ['blocks', 'metadata'],
});

/** What has been done that must not be done twice, with the answer that it gave. */
export const agentReceipts = table<{
  queue: string;
  agent: number;
  occasion: string;
  result: object;
  createdAt: number;
}>('agent_receipts', { key: ['queue', 'agent', 'occasion'], json: ['result'] });

export const agentEvents = table<{
  queue: string;
  seq: number;
  body: AgentEventBody;
  actor: Actor;
  createdAt: number;
}>('agent_events', { key: ['queue', 'seq'], json: ['body', 'actor'] });
