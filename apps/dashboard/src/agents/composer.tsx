import { ApiError } from '@landq/client';
import { type KeyboardEvent, type ReactNode } from 'react';
import { useHasRole } from '../components/action';
import { toast } from '../components/toasts';
import { newMessageId, useDraft } from './drafts';
import type { LiveAgent } from './live-agent';

/** The IDs of the messages whose sending has had no answer, by their text. One may have arrived, so a second send uses its ID. */
type Unconfirmed = Record<string, string>;

export function Composer({ liveAgent, isBusy }: { liveAgent: LiveAgent; isBusy: boolean }): ReactNode {
  const allowed = useHasRole('submit');
  const [text, setText] = useDraft(liveAgent.agentId, '');
  const [unconfirmed, setUnconfirmed] = useDraft<Unconfirmed>(`${liveAgent.agentId} sent`, {});

  async function send(): Promise<void> {
    const content = text;
    if (!content.trim()) return;
    const messageId = Object.hasOwn(unconfirmed, content) ? unconfirmed[content] : newMessageId();
    const forget = (): void =>
      setUnconfirmed((all) => Object.fromEntries(Object.entries(all).filter(([, id]) => id !== messageId)));
    setUnconfirmed((all) => ({ ...all, [content]: String(messageId) }));
    setText(() => '');
    try {
      await liveAgent.call('agent.sendMessage', { content, messageId });
      forget();
    } catch (error) {
      const wasRefused = error instanceof ApiError && error.isCallersFault;
      if (wasRefused) forget();
      toast(
        `${(error as Error).message}${wasRefused ? '' : ' It may have arrived. If you send it again unchanged, it is heard once.'}`,
        true,
      );
      setText((typed) => (typed ? `${content}\n${typed}` : content));
    }
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    void send();
  }

  return (
    <div className="composer">
      <textarea
        aria-label="Message"
        placeholder={allowed ? 'Enter sends; Shift+Enter adds a line' : 'Sending needs the submit role'}
        rows={2}
        disabled={!allowed}
        value={text}
        onChange={({ target }) => setText(() => target.value)}
        onKeyDown={onKeyDown}
      />
      <button className="button primary" disabled={!allowed} onClick={() => void send()}>
        {isBusy ? 'Queue' : 'Send'}
      </button>
    </div>
  );
}
