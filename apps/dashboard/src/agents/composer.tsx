import { useMutation } from '@tanstack/react-query';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { useMay } from '../parts/action';
import { toast } from '../parts/toasts';
import type { Feed } from './feed';

export function Composer({ feed, isBusy }: { feed: Feed; isBusy: boolean }): ReactNode {
  const may = useMay('submit');
  const [text, setText] = useState('');
  const { mutate } = useMutation({
    mutationFn: (content: string) => feed.call('agent.sendMessage', { content }),
    onError({ message }, content) {
      toast(message, true);
      setText((typedSince) => `${content}\n${typedSince}`.trim());
    },
  });

  function send(): void {
    if (!text.trim()) return;
    setText('');
    mutate(text);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  }

  return (
    <div className="composer">
      <textarea
        aria-label="Message"
        placeholder={may ? 'Enter sends; Shift+Enter adds a line' : 'Sending needs the submit role'}
        rows={2}
        disabled={!may}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={onKeyDown}
      />
      <button className="button primary" disabled={!may} onClick={send}>
        {isBusy ? 'Queue' : 'Send'}
      </button>
    </div>
  );
}
