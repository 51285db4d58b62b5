import type { Question, TranscriptRow } from '@landq/contracts';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { Action, useHasRole } from '../components/action';
import { toast } from '../components/toasts';
import { useDraft } from './drafts';
import type { LiveAgent } from './live-agent';

interface Answer {
  chosen: string[];
  words: string;
}

const NO_ANSWER: Answer = { chosen: [], words: '' };

/** Enter in any question but the last goes on to the next, and does not send the form. */
function goOnAtEnter(event: KeyboardEvent<HTMLFieldSetElement>): void {
  const next = event.currentTarget.nextElementSibling;
  if (event.key !== 'Enter' || !(next instanceof HTMLFieldSetElement)) return;
  event.preventDefault();
  next.querySelector('input')?.focus();
}

/** A question with one answer takes either an option or the person's own words, whichever came last. */
function Fields({
  question,
  name,
  answer: { chosen, words },
  onChange,
}: {
  question: Question;
  name: string;
  answer: Answer;
  onChange(answer: Answer): void;
}): ReactNode {
  const { header, multiSelect, options } = question;
  function toggle(label: string): void {
    if (!multiSelect) return onChange({ chosen: [label], words: '' });
    onChange({
      words,
      chosen: chosen.includes(label) ? chosen.filter((other) => other !== label) : [...chosen, label],
    });
  }
  return (
    <fieldset onKeyDown={goOnAtEnter}>
      <legend>
        <span className="chip">{header}</span> {question.question}
      </legend>
      {options.map(({ label, description }, index) => (
        <label key={index} className="option">
          <input
            type={multiSelect ? 'checkbox' : 'radio'}
            name={name}
            checked={chosen.includes(label)}
            onChange={() => toggle(label)}
          />
          <span>
            {label} <span className="about">{description}</span>
          </span>
        </label>
      ))}
      <input
        aria-label={`${header}, in your own words`}
        placeholder="In your own words"
        autoComplete="off"
        value={words}
        onChange={({ target }) => onChange({ chosen: multiSelect ? chosen : [], words: target.value })}
      />
    </fieldset>
  );
}

export function Questions({ liveAgent, row }: { liveAgent: LiveAgent; row: TranscriptRow }): ReactNode {
  const questions = row.contentBlocks.filter((block) => block.type === 'question');
  const allowed = useHasRole('submit');
  const [answers, setAnswers] = useDraft<Record<number, Answer>>(row.id, {});
  // The form is hidden and not unmounted while it sends, so that it keeps the choices if sending fails.
  const [isSending, setSending] = useState(false);

  function answer(): void {
    const texts = questions.map((_, index) =>
      [...(answers[index]?.chosen ?? []), answers[index]?.words.trim()].filter(Boolean).join(', '),
    );
    if (!texts.some(Boolean)) return toast('Choose or write an answer first.', true);
    const content = questions
      .map(({ header }, index) => `${header}: ${texts[index] || '(no answer)'}`)
      .join('\n');
    const messageMetadata = { type: 'question_answers', answeredQuestionsMessageId: row.id };
    setSending(true);
    document.querySelector<HTMLElement>('.composer textarea')?.focus();
    liveAgent.call('agent.sendMessage', { content, messageMetadata }).then(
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
        answer();
      }}
    >
      {questions.map((question, index) => (
        <Fields
          key={index}
          question={question}
          name={String(index)}
          answer={answers[index] ?? NO_ANSWER}
          onChange={(changed) => setAnswers({ ...answers, [index]: changed })}
        />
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
