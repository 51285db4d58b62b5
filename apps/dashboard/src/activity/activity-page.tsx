import type { ActionView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { PageHead } from '../components/layout';
import { requestPath } from '../components/links';
import { Paged } from '../components/paged';
import { Empty } from '../components/states';
import { Ago } from '../components/time';
import { withLocalTimes } from '../format';
import { ReloadAction } from './reload';

export function ActionRow({
  action: { actor, summary, reason, request, at },
}: {
  action: ActionView;
}): ReactNode {
  const content = (
    <>
      <span className="row-text">
        <span>
          <strong>
            <bdi>{actor}</bdi>
          </strong>{' '}
          <bdi>{withLocalTimes(summary)}</bdi>
        </span>
        <span className="row-gist">{reason}</span>
      </span>
      <span className="row-times">
        <Ago at={at} />
      </span>
    </>
  );
  return (
    <li>
      {request ? (
        <Link className="row" href={requestPath(request)}>
          {content}
        </Link>
      ) : (
        <div className="row">{content}</div>
      )}
    </li>
  );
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
