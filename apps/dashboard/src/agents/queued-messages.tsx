import type { QueuedMessage } from '@landq/contracts';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { Action } from '../components/action';
import { Card } from '../components/layout';
import { Ago } from '../components/time';
import type { LiveAgent } from './live-agent';
import { Sender } from './transcript';

interface EntryProps {
  liveAgent: LiveAgent;
  entry: QueuedMessage;
  /** This is true if the turn failed, in which case the transcript already has the text. */
  isInTranscript: boolean;
}

function Entry({ liveAgent, entry, isInTranscript }: EntryProps): ReactNode {
  const { id: messageId, content, editing, queuedAt, messageMetadata } = entry;
  const [draft, setDraft] = useState<string>();
  const item = useRef<HTMLLIElement>(null);
  const save = (text: string, isEditing: boolean): Promise<void> =>
    liveAgent.call('agent.editQueuedMessage', { messageId, content: text, editing: isEditing });

  async function finish(text: string): Promise<void> {
    await save(text, false);
    setDraft(undefined);
    item.current?.focus();
  }
  // A message is not delivered while it is marked as being edited, so leaving the page must clear the mark.
  const release = useEffectEvent(() => draft !== undefined && save(content, false).catch(() => undefined));
  useEffect(() => {
    const leave = (): void => void release();
    addEventListener('pagehide', leave);
    return () => {
      removeEventListener('pagehide', leave);
      leave();
    };
  }, []);

  return (
    <li className="said" ref={item} tabIndex={-1}>
      <header>
        <Sender metadata={messageMetadata} />
        {editing ? <span>held while it is edited</span> : <Ago at={queuedAt} />}
      </header>
      {draft === undefined ? (
        <>
          {isInTranscript ? (
            <p className="about">The message whose turn failed. Retry delivers it again.</p>
          ) : (
            <p className="as-written">{content}</p>
          )}
          <div className="buttons">
            <Action
              label="Edit"
              look="plain"
              needs="submit"
              run={() => save(content, true).then(() => setDraft(content))}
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
          <textarea
            aria-label="Queued message"
            rows={4}
            autoFocus
            value={draft}
            onChange={({ target }) => setDraft(target.value)}
          />
          <div className="buttons">
            <Action label="Discard edit" look="plain" needs="submit" run={() => finish(content)} />
            <Action
              label="Save"
              look="primary"
              needs="submit"
              disabled={!draft.trim()}
              run={() => finish(draft)}
            />
          </div>
        </>
      )}
    </li>
  );
}

export function QueuedMessages({
  liveAgent,
  queue,
  isInTranscript,
}: {
  liveAgent: LiveAgent;
  queue: QueuedMessage[];
  isInTranscript: (text: string) => boolean;
}): ReactNode {
  return (
    <Card title="Queued messages" aside={queue.length > 0 && queue.length}>
      <ol className="rows queued">
        {queue.map((entry) => (
          <Entry
            key={entry.id}
            liveAgent={liveAgent}
            entry={entry}
            isInTranscript={Boolean(entry.requeuedAfterFailure) && isInTranscript(entry.content)}
          />
        ))}
      </ol>
      {queue.length === 0 && <p className="none">What is sent during a turn waits here.</p>}
    </Card>
  );
}
