import type { ActionView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { PageHead } from '../components/layout';
import { requestPath } from '../components/links';
import { Paged } from '../components/paged';
import { ListRow } from '../components/row';
import { Empty } from '../components/states';
import { Ago } from '../components/time';
import { withLocalTimes } from '../format';
import { ReloadAction } from './reload';

export function ActionRow({ action }: { action: ActionView }): ReactNode {
  const { actor, summary, reason, request, at, kind } = action;
  const text = (
    <span>
      <strong>
        <bdi>{actor}</bdi>
      </strong>{' '}
      <bdi>{withLocalTimes(summary)}</bdi>
      {kind === 'pass' && (
        <>
          {' '}
          <span className="chip urgent">passed a hold</span>
        </>
      )}
    </span>
  );
  return <ListRow href={request && requestPath(request)} text={text} gist={reason} times={<Ago at={at} />} />;
}

export function ActivityPage(): ReactNode {
  return (
    <>
      <PageHead title="Activity" about="Who did what, when and why">
        <ReloadAction />
      </PageHead>
      <Paged
        name="activity"
        read={(api, page) => api.activity(page)}
        ifEmpty={<Empty icon="inbox" title="Nobody has done anything yet" />}
      >
        {(actions) => (
          <ul className="card rows">
            {actions.map((action) => (
              <ActionRow key={action.id} action={action} />
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}
