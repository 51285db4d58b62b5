import type { QueuedMessage } from '@landq/contracts';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { Action } from '../parts/action';
import { Card } from '../parts/layout';
import { Ago } from '../parts/time';
import type { Feed } from './feed';
import { Sender } from './transcript';

interface EntryProps {
  feed: Feed;
  entry: QueuedMessage;
  /** Its turn failed, so the conversation holds its text already. */
  isInTranscript: boolean;
}

function Entry({ feed, entry, isInTranscript }: EntryProps): ReactNode {
  const { id: messageId, content, editing, queuedAt, messageMetadata } = entry;
  const [draft, setDraft] = useState<string>();
  const item = useRef<HTMLLIElement>(null);
  const store = (text: string, held: boolean): Promise<void> =>
    feed.call('agent.editQueuedMessage', { messageId, content: text, editing: held });

  async function finish(text: string): Promise<void> {
    await store(text, false);
    setDraft(undefined);
    item.current?.focus();
  }
  // The drain skips an entry that is being edited, so leaving the page must let it go.
  const release = useEffectEvent(() => draft !== undefined && store(content, false).catch(() => undefined));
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
              run={() => store(content, true).then(() => setDraft(content))}
            />
            <Action
              label="Remove"
              look="plain"
              needs="submit"
              run={() => feed.call('agent.removeQueuedMessage', { messageId })}
            />
            <Action
              label="Send now"
              look="plain"
              needs="submit"
              run={() => feed.call('agent.sendQueuedMessageNow', { messageId })}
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

export function Queued({
  feed,
  queue,
  said,
}: {
  feed: Feed;
  queue: QueuedMessage[];
  said: (text: string) => boolean;
}): ReactNode {
  return (
    <Card title="Queued messages" aside={queue.length > 0 && queue.length}>
      <ol className="rows queued">
        {queue.map((entry) => (
          <Entry
            key={entry.id}
            feed={feed}
            entry={entry}
            isInTranscript={Boolean(entry.requeuedAfterFailure) && said(entry.content)}
          />
        ))}
      </ol>
      {queue.length === 0 && <p className="none">What is sent during a turn waits here.</p>}
    </Card>
  );
}
