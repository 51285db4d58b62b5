import { randomUUID } from 'node:crypto';
import { deleteReplyPieces, type Entry, markRowsUnheard, type Turn } from '@landq/storage';
import { drain, markFailed } from './drain';
import { emit, type LockedAgent, setEntries, setPermissions } from './locked-agent';
import { storeReply } from './reply';
import { TranscriptWriteError } from './transcript';

/** By the Agent Client Protocol's stop reason. */
const CUT_SHORT: Record<string, string> = {
  cancelled: 'It was interrupted.',
  max_tokens: 'The model reached its limit of tokens.',
  max_turn_requests: 'The agent reached its limit of model calls in a turn.',
  refusal: 'The model refused to go on.',
};

const rowIdsOf = (entries: Entry[]): string[] => entries.flatMap(({ rowId }) => rowId ?? []);

export const mayKeepProcessBusy = (turn: Turn): boolean => turn.begun || turn.interrupts === true;

/** Notes that a process is being given the turn. */
export async function beginTurn(locked: LockedAgent, turn: Turn): Promise<void> {
  const { tx, agent } = locked;
  await markRowsUnheard(tx, agent, rowIdsOf(turn.entries.filter(({ unheard }) => unheard)), false);
  agent.turn = {
    ...turn,
    begun: true,
    entries: turn.entries.map((entry) => ({ ...entry, unheard: undefined })),
  };
  emit(locked, 'turn:begun', { turnId: turn.id });
}

async function clearTurn(locked: LockedAgent, turn: Turn, stopReason?: string): Promise<void> {
  if (turn.begun) await deleteReplyPieces(locked.tx, locked.agent);
  if (locked.agent.permissions?.length) setPermissions(locked, null);
  Object.assign(locked.agent, { turn: null, turnOpenedAt: null, activity: null });
  emit(locked, 'agent:stream:end', { turnId: turn.id, stopReason });
}

/** Puts a turn's messages back at the front of the queue. The rows of those that no process was given are marked so. */
async function requeue(
  locked: LockedAgent,
  turn: Turn,
  mark: Pick<Entry, 'requeued' | 'held'>,
): Promise<void> {
  const { tx, agent } = locked;
  const entries = turn.entries.map((entry) => ({
    ...entry,
    id: randomUUID(),
    turnId: turn.id,
    editing: undefined,
    unheard: turn.begun || entry.requeued ? entry.unheard : (true as const),
    ...mark,
  }));
  await markRowsUnheard(tx, agent, rowIdsOf(entries.filter(({ unheard }) => unheard)), true);
  setEntries(locked, [...entries, ...agent.entries]);
}

/**
 * Ends a turn and stores the reply so far. Any replica may call this: if a process is still working on the
 * turn, its owner notices and cancels it.
 */
export async function closeTurn(
  locked: LockedAgent,
  turn: Turn,
  stopReason: string,
  cutShort = CUT_SHORT[stopReason],
): Promise<void> {
  await storeReply(locked, turn, cutShort);
  await clearTurn(locked, turn, stopReason);
  locked.agent.failures = 0;
  if (locked.agent.stopping !== 'last') emit(locked, 'agent:idle', {});
}

/** Closes a turn and opens the next one. If its reply cannot be stored, the turn fails instead. */
export async function finishTurn(
  locked: LockedAgent,
  turn: Turn,
  stopReason: string,
  cutShort?: string,
): Promise<void> {
  try {
    await closeTurn(locked, turn, stopReason, cutShort);
  } catch (error) {
    if (!(error instanceof TranscriptWriteError)) throw error;
    return failTurn(locked, turn, error.message);
  }
  await drain(locked);
}

/**
 * Ends the open turn for a person. If a process has it, the agent is stopping until its owner has ended that process.
 * If none has heard it yet, its messages return to the queue, where they wait for a person.
 */
export async function stopTurn(locked: LockedAgent): Promise<void> {
  const { agent, actor } = locked;
  const { turn } = agent;
  if (!turn) return;
  if (mayKeepProcessBusy(turn)) agent.stopping = 'last';
  if (!turn.begun) await requeue(locked, turn, { held: true });
  await finishTurn(locked, turn, 'cancelled', `It was stopped by ${actor.id}.`);
}

/** Notes that every process of a stopped turn has ended, and goes on with the queue. */
export async function finishStop(locked: LockedAgent): Promise<void> {
  const { agent } = locked;
  if (!agent.stopping) return;
  emit(locked, agent.stopping === 'last' ? 'agent:idle' : 'agent:stopped', {});
  agent.stopping = null;
  await drain(locked);
}

/**
 * Ends a turn as failed and puts its messages back at the front of the queue. They are delivered again at
 * once, unless more than `retries` turns in a row have failed.
 */
export async function failTurn(locked: LockedAgent, turn: Turn, error: string, retries = 0): Promise<void> {
  // The turn's questions are dropped, since the agent will get the same messages again.
  await storeReply(locked, { ...turn, questions: [] }, error.split('\n')[0]?.slice(0, 500)).catch(
    (fault: unknown) => {
      if (!(fault instanceof TranscriptWriteError)) throw fault;
    },
  );
  await clearTurn(locked, turn);
  markFailed(locked, turn.id, error);
  await requeue(locked, turn, { requeued: true });
  if (++locked.agent.failures <= retries) await resume(locked);
}

/** Clears a failure, so that the agent's queue drains again. */
export async function resume(locked: LockedAgent): Promise<void> {
  const { agent } = locked;
  if (agent.error === null) return;
  agent.error = null;
  await drain(locked);
  if (!agent.turn && agent.error === null) emit(locked, 'agent:idle', {});
}

/** Delivers what a failure has held, or else what a stop has. Whoever retries a failure may not know of a stopped message. */
export async function retryHeld(
  locked: LockedAgent,
  { failureOnly }: { failureOnly?: boolean },
): Promise<void> {
  const { agent } = locked;
  agent.failures = 0;
  if (agent.error !== null || failureOnly) return resume(locked);
  if (agent.hasHeldMessage)
    setEntries(
      locked,
      agent.entries.map((entry) => ({ ...entry, held: undefined })),
    );
  await drain(locked);
}
