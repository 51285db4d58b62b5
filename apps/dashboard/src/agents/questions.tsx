import type { Question, TranscriptRow } from '@landq/contracts';
import { type ReactNode, useState } from 'react';
import { Action, useHasRole } from '../components/action';
import { toast } from '../components/toasts';
import type { LiveAgent } from './live-agent';

function Fields({ question, name }: { question: Question; name: string }): ReactNode {
  return (
    <fieldset>
      <legend>
        <span className="chip">{question.header}</span> {question.question}
      </legend>
      {question.options.map(({ label, description }, index) => (
        <label key={index} className="option">
          <input type={question.multiSelect ? 'checkbox' : 'radio'} name={name} value={label} />
          <span>
            {label} <span className="about">{description}</span>
          </span>
        </label>
      ))}
      <input
        name={name}
        aria-label={`${question.header}, in your own words`}
        placeholder="In your own words"
        autoComplete="off"
      />
    </fieldset>
  );
}

export function Questions({ liveAgent, row }: { liveAgent: LiveAgent; row: TranscriptRow }): ReactNode {
  const questions = row.contentBlocks.filter((block) => block.type === 'question');
  const allowed = useHasRole('submit');
  // The form is hidden and not unmounted while it sends, so that it keeps the choices if sending fails.
  const [isSending, setSending] = useState(false);

  function answer(fields: FormData): void {
    const answers = questions.map((_, index) =>
      fields
        .getAll(String(index))
        .map((value) => String(value).trim())
        .filter(Boolean),
    );
    if (answers.flat().length === 0) return toast('Choose or write an answer first.', true);
    const lines = questions.map(
      ({ header }, index) => `${header}: ${answers[index]?.join(', ') || '(no answer)'}`,
    );
    const messageMetadata = { type: 'question_answers', answeredQuestionsMessageId: row.id };
    setSending(true);
    document.querySelector<HTMLElement>('.composer textarea')?.focus();
    liveAgent.call('agent.sendMessage', { content: lines.join('\n'), messageMetadata }).then(
      // If the answer was sent but the refresh failed, the form stays hidden so that it is not sent twice.
      () => setSending(liveAgent.state.get().error !== null),
      ({ message }: Error) => {
        toast(message, true);
        setSending(false);
      },
    );
  }

  return (
    <form
      className="questions"
      aria-label="Questions"
      hidden={isSending}
      onSubmit={(event) => {
        event.preventDefault();
        answer(new FormData(event.currentTarget));
      }}
    >
      {questions.map((question, index) => (
        <Fields key={index} question={question} name={String(index)} />
      ))}
      <div className="buttons">
        <Action
          label="Dismiss"
          look="plain"
          needs="submit"
          run={() => liveAgent.call('agent.dismissQuestions', { messageId: row.id })}
        />
        <button className="button primary" disabled={!allowed}>
          Answer
        </button>
      </div>
    </form>
  );
}
