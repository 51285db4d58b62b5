import type { RequestView } from '@landq/contracts';
import { memo } from 'react';
import { Link } from 'wouter';
import { refsOf, submitterOf, withLocalTimes, withShortShas } from '../format';
import { requestPath } from './links';
import { type Status, StatusIcon, statusLabel } from './status';
import { Ago, Elapsed, Expected } from './time';

interface RowProps {
  request: RequestView;
  status?: Status;
  brief?: boolean;
  needsYou?: boolean;
}

export const RequestRow = memo(function RequestRow({
  request,
  status = request.status,
  brief,
  needsYou,
}: RowProps) {
  const { id, waitingOn, reason, priority, createdAt, endedAt, expectedAt } = request;
  const summary = brief ? statusLabel(reason?.kind ?? '') : (waitingOn ?? reason?.message.split('\n')[0]);
  return (
    <li>
      <Link className="row" href={requestPath(id)}>
        <StatusIcon status={status} />
        <span className="row-text">
          <span className="row-title">
            <span className="number">{id}</span>
            <bdi>{refsOf(request)}</bdi>
            {!brief && <span className="by">{submitterOf(request)}</span>}
            {needsYou && <span className="chip urgent">needs you</span>}
            {!brief && priority !== 0 && <span className="chip">priority {priority}</span>}
          </span>
          <span className="row-gist">{summary && withShortShas(withLocalTimes(summary))}</span>
        </span>
        <span className="row-times">
          <span>
            {endedAt ? (
              <Ago at={endedAt} />
            ) : (
              expectedAt && (
                <>
                  <span className="by">lands</span>{' '}
                  <Expected at={expectedAt} isGuess={request.expectedIsGuess} />
                </>
              )
            )}
          </span>
          {!brief && (
            <small>
              {endedAt ? 'took' : 'waited'} <Elapsed from={createdAt} to={endedAt} />
            </small>
          )}
        </span>
      </Link>
    </li>
  );
});
