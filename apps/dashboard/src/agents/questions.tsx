import type { Question, TranscriptRow } from '@landq/contracts';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { Action, useHasRole } from '../components/action';
import { toast } from '../components/toasts';
import { useDraft } from './drafts';
import type { LiveAgent } from './live-agent';
import { Unsent } from './unsent';

interface Answer {
  chosen: string[];
  words: string;
}

/** By the question's place in its row. */
type Answers = Record<number, Answer>;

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

const questionsIn = (row: TranscriptRow): Question[] =>
  row.contentBlocks.filter((block) => block.type === 'question');

/** Returns the message that gives the answers, or nothing if all are empty. */
function messageOf(row: TranscriptRow, answers: Answers): string | undefined {
  const questions = questionsIn(row);
  const texts = questions.map((_, index) =>
    [...(answers[index]?.chosen ?? []), answers[index]?.words.trim()].filter(Boolean).join(', '),
  );
  if (!texts.some(Boolean)) return undefined;
  return questions.map(({ header }, index) => `${header}: ${texts[index] || '(no answer)'}`).join('\n');
}

interface FormProps {
  liveAgent: LiveAgent;
  row: TranscriptRow;
  isPending: boolean;
  answers: Answers;
  setAnswers(answers: Answers | undefined): void;
}

function Form({ liveAgent, row, isPending, answers, setAnswers }: FormProps): ReactNode {
  const allowed = useHasRole('submit');
  const [isSending, setSending] = useState(false);
  const content = messageOf(row, answers);

  async function close(call: () => Promise<void>): Promise<void> {
    setSending(true);
    document.querySelector<HTMLElement>('.composer textarea')?.focus();
    try {
      await call();
      setAnswers(undefined);
    } catch (error) {
      toast((error as Error).message, true);
    }
    setSending(false);
  }

  function answer(): void {
    if (!content) return toast('Choose or write an answer first.', true);
    const messageMetadata = { type: 'question_answers', answeredQuestionsMessageId: row.id };
    void close(() => liveAgent.call('agent.sendMessage', { content, messageMetadata }));
  }

  if (!isPending) {
    if (isSending || !content) return null;
    return (
      <div className="questions">
        <Unsent
          liveAgent={liveAgent}
          why="These questions were answered or dismissed meanwhile. This is what you had entered:"
          text={content}
          onDone={() => setAnswers(undefined)}
        >
          <p className="as-written">{content}</p>
        </Unsent>
      </div>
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
      {questionsIn(row).map((question, index) => (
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
          run={() => close(() => liveAgent.call('agent.dismissQuestions', { messageId: row.id }))}
        />
        <button className="button primary" disabled={!allowed}>
          Answer
        </button>
      </div>
    </form>
  );
}

interface QuestionsProps {
  liveAgent: LiveAgent;
  rows: TranscriptRow[];
  pending: TranscriptRow[];
}

/** Shows a form for each pending row, and keeps a draft whose questions someone else has closed. */
export function Questions({ liveAgent, rows, pending }: QuestionsProps): ReactNode {
  const [drafts, setDrafts] = useDraft<Record<string, Answers | undefined>>(
    `${liveAgent.agentId} answers`,
    {},
  );
  return rows
    .filter((row) => pending.includes(row) || (Object.hasOwn(drafts, row.id) && drafts[row.id]))
    .map((row) => (
      <Form
        key={row.id}
        liveAgent={liveAgent}
        row={row}
        isPending={pending.includes(row)}
        answers={drafts[row.id] ?? {}}
        setAnswers={(answers) => setDrafts((all) => ({ ...all, [row.id]: answers }))}
      />
    ));
}
