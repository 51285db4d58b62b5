import type { QueuedMessage } from '@landq/contracts';
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import { Action } from '../components/action';
import { Card } from '../components/layout';
import { Ago } from '../components/time';
import { useDraft } from './drafts';
import type { LiveAgent } from './live-agent';
import { MessageText, Sender } from './transcript';
import { Unsent } from './unsent';

interface Draft {
  text: string;
  /** The message's text when the edit began. */
  base: string;
}

interface DraftProps {
  draft: Draft;
  setDraft(draft: Draft | undefined): void;
}

const DraftBox = ({ draft, setDraft }: DraftProps): ReactNode => (
  <textarea
    aria-label="Queued message"
    rows={4}
    autoFocus
    value={draft.text}
    onChange={({ target }) => setDraft({ ...draft, text: target.value })}
  />
);

interface EntryProps {
  liveAgent: LiveAgent;
  entry: QueuedMessage;
  isLast: boolean;
  /** This is true if the turn failed, in which case the transcript already has the text. */
  isInTranscript: boolean;
  draft?: Draft;
  setDraft: DraftProps['setDraft'];
}

function Entry({ liveAgent, entry, isLast, isInTranscript, draft, setDraft }: EntryProps): ReactNode {
  const { id: messageId, content, editing, heldByStop, queuedAt, messageMetadata } = entry;
  const item = useRef<HTMLLIElement>(null);
  const save = (text: string, isEditing: boolean): Promise<void> =>
    liveAgent.call('agent.editQueuedMessage', {
      messageId,
      content: text,
      editing: isEditing,
      releaseOnClose: true,
      expectedContent: content,
    });
  async function finish(text: string): Promise<void> {
    // Saving lets the message go, and its draft must not then show as one that has lost its message.
    setDraft(undefined);
    await save(text, false).catch((error: unknown) => {
      setDraft(draft);
      throw error;
    });
    item.current?.focus();
  }

  // A message is not delivered while it is being edited, so leaving the page must end the edit.
  const release = useEffectEvent(
    () => draft !== undefined && editing && save(content, false).catch(() => undefined),
  );
  useEffect(() => () => void release(), []);

  return (
    <li className="said" ref={item} tabIndex={-1}>
      <header>
        <Sender metadata={messageMetadata} />
        {editing ? (
          <span>held while it is edited</span>
        ) : heldByStop ? (
          <span>stopped before it was heard</span>
        ) : (
          <Ago at={queuedAt} />
        )}
      </header>
      {draft === undefined ? (
        <>
          {isInTranscript ? (
            <p className="about">The message whose turn failed. Retry delivers it again.</p>
          ) : (
            <MessageText text={content} metadata={messageMetadata} />
          )}
          <div className="buttons">
            {editing && (
              <Action label="Discard edit" look="plain" needs="submit" run={() => save(content, false)} />
            )}
            <Action
              label="Edit"
              look="plain"
              needs="submit"
              run={() => save(content, true).then(() => setDraft({ text: content, base: content }))}
            />
            <Action
              label="Remove"
              look="plain"
              needs="submit"
              run={() => liveAgent.call('agent.removeQueuedMessage', { messageId })}
            />
            <Action
              label="Send now"
              look="plain"
              needs="submit"
              run={() => liveAgent.call('agent.sendQueuedMessageNow', { messageId })}
            />
          </div>
        </>
      ) : (
        <>
          <DraftBox draft={draft} setDraft={setDraft} />
          {draft.base !== content && (
            <div role="alert">
              <p className="warning">Someone else has saved this text meanwhile:</p>
              <blockquote className="as-written">{content}</blockquote>
            </div>
          )}
          {!editing && !heldByStop && draft.base === content && (
            <p className="warning" role="alert">
              This edit was ended elsewhere, so the message may be delivered unchanged at any moment. Save to
              keep your text.
            </p>
          )}
          {editing && !isLast && !heldByStop && (
            <p className="warning">
              If the turn ends before you save, the messages behind this one go first.
            </p>
          )}
          <div className="buttons">
            <Action label="Discard edit" look="plain" needs="submit" run={() => finish(content)} />
            <Action
              label={draft.base === content ? 'Save' : 'Replace it with mine'}
              look="primary"
              needs="submit"
              disabled={!draft.text.trim()}
              run={() => finish(draft.text)}
            />
          </div>
        </>
      )}
    </li>
  );
}

/** The text of an edit whose message has left the queue. */
const StrandedEdit = ({ liveAgent, draft, setDraft }: DraftProps & { liveAgent: LiveAgent }): ReactNode => (
  <li className="said">
    <Unsent
      liveAgent={liveAgent}
      why="The message that you were editing has been delivered or removed without your changes."
      text={draft.text}
      onDone={() => setDraft(undefined)}
    >
      <DraftBox draft={draft} setDraft={setDraft} />
    </Unsent>
  </li>
);

interface QueuedMessagesProps {
  liveAgent: LiveAgent;
  queue: QueuedMessage[];
  isInTranscript: (text: string) => boolean;
}

export function QueuedMessages({ liveAgent, queue, isInTranscript }: QueuedMessagesProps): ReactNode {
  const [drafts, setDrafts] = useDraft<Record<string, Draft | undefined>>(`${liveAgent.agentId} queue`, {});
  const setterOf =
    (id: string) =>
    (draft: Draft | undefined): void =>
      setDrafts((all) => ({ ...all, [id]: draft }));
  return (
    <Card title="Queued messages" aside={queue.length > 0 && queue.length}>
      <ol className="rows queued">
        {Object.entries(drafts).map(
          ([id, draft]) =>
            draft !== undefined &&
            !queue.some((entry) => entry.id === id) && (
              <StrandedEdit key={`edit ${id}`} liveAgent={liveAgent} draft={draft} setDraft={setterOf(id)} />
            ),
        )}
        {queue.map((entry) => (
          <Entry
            key={entry.id}
            liveAgent={liveAgent}
            entry={entry}
            isLast={entry === queue.at(-1)}
            isInTranscript={Boolean(entry.requeuedAfterFailure) && isInTranscript(entry.content)}
            draft={Object.hasOwn(drafts, entry.id) ? drafts[entry.id] : undefined}
            setDraft={setterOf(entry.id)}
          />
        ))}
      </ol>
      {queue.length === 0 && <p className="none">What is sent during a turn waits here.</p>}
    </Card>
  );
}
