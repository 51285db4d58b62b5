import type { MessageMetadata, TranscriptRow } from '@landq/contracts';
import { memo, type ReactNode } from 'react';
import { RequestLink } from '../components/links';
import { Ago } from '../components/time';
import { Activity } from './activity';
import { Coloured } from './coloured';
import type { OpenReply } from './live-agent';
import { GrowingMarkdown, Markdown } from './markdown';
import { textOf } from './snapshot';

export function Sender({ metadata = {} }: { metadata?: MessageMetadata }): ReactNode {
  const { type, requestId, fromAgentName } = metadata;
  if (typeof fromAgentName === 'string') return <bdi>From {fromAgentName}</bdi>;
  if (type === 'land_result' && typeof requestId === 'string') {
    return (
      <span>
        Result of <RequestLink id={requestId} />
      </span>
    );
  }
  if (type === 'try_result') return <span>Result of a try</span>;
  if (type === 'review') return <span>Review</span>;
  return <span>{type === 'question_answers' ? 'Answer' : 'Message'}</span>;
}

/** Only a result quotes a terminal's output. Any other message is shown exactly as the agent gets it. */
export const MessageText = ({ text, metadata }: { text: string; metadata?: MessageMetadata }): ReactNode => (
  <p className="as-written">
    {metadata?.type === 'land_result' || metadata?.type === 'try_result' ? <Coloured>{text}</Coloured> : text}
  </p>
);

interface RowProps {
  row: TranscriptRow;
  agentName: string;
  /** If true, the row's questions are left out, because the form below shows them. */
  hasPendingQuestions: boolean;
}

export const Row = memo(function Row({ row, agentName, hasPendingQuestions }: RowProps) {
  const questions = hasPendingQuestions ? [] : row.contentBlocks.filter((block) => block.type === 'question');
  const text = textOf(row).trim();
  return (
    <li className={`said ${row.role}`}>
      <header>
        {row.role === 'assistant' ? <bdi>{agentName}</bdi> : <Sender metadata={row.metadata} />}
        <Ago at={row.timestamp} />
        {row.unheard && <span className="warning">not heard yet</span>}
      </header>
      <Activity items={row.activity} />
      {text &&
        (row.role === 'assistant' ? (
          <Markdown text={text} />
        ) : (
          <MessageText text={text} metadata={row.metadata} />
        ))}
      {row.cutShort && <p className="warning">Cut short. {row.cutShort}</p>}
      {questions.map(({ question }, index) => (
        <blockquote key={index} className="as-written">
          {question}
        </blockquote>
      ))}
    </li>
  );
});

export const Reply = ({ agentName, reply }: { agentName: string; reply: OpenReply }): ReactNode => (
  <li className="said assistant">
    <header>
      <bdi>{agentName}</bdi>
      <span>writing</span>
    </header>
    <Activity items={reply.activity} />
    <GrowingMarkdown text={reply.content} />
  </li>
);
