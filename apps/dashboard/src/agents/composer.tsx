import { useMutation } from '@tanstack/react-query';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { useHasRole } from '../components/action';
import { toast } from '../components/toasts';
import type { LiveAgent } from './live-agent';

export function Composer({ liveAgent, isBusy }: { liveAgent: LiveAgent; isBusy: boolean }): ReactNode {
  const allowed = useHasRole('submit');
  const [text, setText] = useState('');
  const { mutate } = useMutation({
    mutationFn: (content: string) => liveAgent.call('agent.sendMessage', { content }),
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
        placeholder={allowed ? 'Enter sends; Shift+Enter adds a line' : 'Sending needs the submit role'}
        rows={2}
        disabled={!allowed}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={onKeyDown}
      />
      <button className="button primary" disabled={!allowed} onClick={send}>
        {isBusy ? 'Queue' : 'Send'}
      </button>
    </div>
  );
}
