import type { DeadLetterView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { usePlace } from '../data/place';
import { Action } from '../parts/action';
import { Card, Facts, PageHead } from '../parts/layout';
import { Paged } from '../parts/paged';
import { Empty } from '../parts/states';
import { Ago } from '../parts/time';

function Letter({ letter }: { letter: DeadLetterView }): ReactNode {
  const { api } = usePlace();
  const { id, topic, intentId, payload, error, entity, resolution, createdAt, redrivenAt } = letter;
  const redrive = (): Promise<string> => api.redrive(id).then(() => `${intentId} was published again.`);
  return (
    <Card
      title={`Dead letter ${id}`}
      aside={
        redrivenAt ? (
          <span>
            redriven <Ago at={redrivenAt} />
          </span>
        ) : (
          <Action label="Redrive" icon="retry" needs="admin" run={redrive} />
        )
      }
    >
      <Facts
        of={{
          Error: <span className="as-written">{error}</span>,
          When: <Ago at={createdAt} />,
          Topic: topic,
          Message: <code>{intentId}</code>,
          Payload: <code>{payload}</code>,
          Names: entity ?? 'Nobody: a fault of the whole queue',
          Done: resolution ?? 'Nothing yet. Is dlq running?',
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
        {(letters) => letters.map((letter) => <Letter key={letter.id} letter={letter} />)}
      </Paged>
    </>
  );
}
