import type { DeadLetterView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Action, ReasonField, reasonIn } from '../components/action';
import { Card, Facts, PageHead } from '../components/layout';
import { RequestLink } from '../components/links';
import { Paged } from '../components/paged';
import { Empty } from '../components/states';
import { Ago } from '../components/time';
import { useCurrentQueue } from '../data/current-queue';
import { useLiveQuery } from '../data/queries';
import { RetryAction } from '../request/request-actions';

/** A redrive cannot move a request that has ended, so its retry is offered in place of one. */
function RetryOf({ id }: { id: string }): ReactNode {
  const request = useLiveQuery(['dead request', id], (api) => api.request(id)).data;
  return (
    request && (
      <>
        <span>
          <RequestLink id={id} /> has ended
        </span>
        <RetryAction request={request} />
      </>
    )
  );
}

function Remedies({ letter: { id, intentId, endedRequest } }: { letter: DeadLetterView }): ReactNode {
  const { api } = useCurrentQueue();
  async function redrive(): Promise<string> {
    const ended = (await api.redrive(id)).endedRequest;
    if (ended) throw new Error(`${ended} has ended, so the redrive does not move it. Retry it instead.`);
    return `${intentId} was published again.${(await api.read()).paused ? ' The queue is still paused.' : ''}`;
  }
  const body = (
    <>
      <p>It is closed, and its message is not delivered.</p>
      <ReasonField label="Why it is dismissed" />
    </>
  );
  return (
    <>
      {endedRequest ? (
        <RetryOf id={endedRequest} />
      ) : (
        <Action label="Redrive" icon="retry" needs="admin" run={redrive} />
      )}
      <Action
        label="Dismiss"
        needs="admin"
        confirm={{ title: `Dismiss dead letter ${id}?`, label: 'Dismiss it', body }}
        run={(fields) =>
          api.dismissDeadLetter(id, reasonIn(fields)).then(() => `Dead letter ${id} is closed.`)
        }
      />
    </>
  );
}

function DeadLetterCard({ letter }: { letter: DeadLetterView }): ReactNode {
  const { id, topic, intentId, payload, error, entity, resolution, createdAt, closedAt, outcome } = letter;
  const aside = closedAt ? (
    <span>
      closed <Ago at={closedAt} />
    </span>
  ) : (
    <Remedies letter={letter} />
  );
  return (
    <Card title={`Dead letter ${id}`} aside={aside}>
      <Facts
        of={{
          Outcome: outcome && <strong>{outcome}</strong>,
          Error: <span className="as-written">{error}</span>,
          When: <Ago at={createdAt} />,
          Topic: topic,
          Message: <code>{intentId}</code>,
          Payload: <code>{payload}</code>,
          Names: entity ?? 'Nobody: a fault of the whole queue',
          [closedAt ? 'At the time' : 'Done']: resolution ?? 'Nothing yet. Is dlq running?',
        }}
      />
    </Card>
  );
}

export function DeadLettersPage(): ReactNode {
  return (
    <>
      <PageHead title="Dead letters" about="Messages that landq gave up on, and what it did instead" />
      <Paged
        name="dead letters"
        read={(api, page) => api.deadLetters(page)}
        ifEmpty={
          <Empty icon="check" title="No dead letters">
            An outage is retried for as long as it lasts, so only a lasting fault ends up here.
          </Empty>
        }
      >
        {(letters) => letters.map((letter) => <DeadLetterCard key={letter.id} letter={letter} />)}
      </Paged>
    </>
  );
}
