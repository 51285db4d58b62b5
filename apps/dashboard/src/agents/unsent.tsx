import type { ReactNode } from 'react';
import { Action } from '../components/action';
import type { LiveAgent } from './live-agent';

interface UnsentProps {
  liveAgent: LiveAgent;
  why: string;
  text: string;
  /** It is called once the text has been sent or discarded. */
  onDone(): void;
  /** Shows the text. */
  children: ReactNode;
}

/** Keeps what a person had typed for a message or a question that has gone meanwhile. */
export const Unsent = ({ liveAgent, why, text, onDone, children }: UnsentProps): ReactNode => (
  <>
    <p className="warning" role="alert">
      {why}
    </p>
    {children}
    <div className="buttons">
      <button className="button plain" onClick={onDone}>
        Discard
      </button>
      <Action
        label="Send as a new message"
        look="primary"
        needs="submit"
        disabled={!text.trim()}
        run={() => liveAgent.call('agent.sendMessage', { content: text }).then(onDone)}
      />
    </div>
  </>
);
