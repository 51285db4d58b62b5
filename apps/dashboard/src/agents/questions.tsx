import type { Question, TranscriptRow } from '@landq/contracts';
import { type ReactNode, useState } from 'react';
import { Action, useMay } from '../parts/action';
import { toast } from '../parts/toasts';
import type { Feed } from './feed';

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

export function Questions({ feed, row }: { feed: Feed; row: TranscriptRow }): ReactNode {
  const questions = row.contentBlocks.filter((block) => block.type === 'question');
  const may = useMay('submit');
  // Hidden, not gone, so that the choices are still there if the answer cannot be sent.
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
    feed.call('agent.sendMessage', { content: lines.join('\n'), messageMetadata }).then(
      // If the answer could not be read back, the form stays away until it can.
      () => setSending(feed.state.get().error !== null),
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
          run={() => feed.call('agent.dismissQuestions', { messageId: row.id })}
        />
        <button className="button primary" disabled={!may}>
          Answer
        </button>
      </div>
    </form>
  );
}
