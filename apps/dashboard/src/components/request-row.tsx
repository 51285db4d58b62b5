import type { RequestView } from '@landq/contracts';
import { memo } from 'react';
import { refsOf, submitterOf, withLocalTimes, withShortShas } from '../format';
import { requestPath } from './links';
import { ListRow } from './row';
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
  const { id, waitingOn, reason, priority, createdAt, endedAt, expectedAt, brokeTarget } = request;
  const summary = brief
    ? statusLabel(status === 'error' ? status : (reason?.kind ?? ''))
    : (waitingOn ?? reason?.message.split('\n')[0]);
  const gist =
    brief && brokeTarget ? 'landed, and broke the target' : summary && withShortShas(withLocalTimes(summary));
  const landing = expectedAt && (
    <>
      <span className="by">lands</span> <Expected at={expectedAt} isGuess={request.expectedIsGuess} />
    </>
  );
  const times = (
    <>
      <span>{endedAt ? <Ago at={endedAt} /> : landing}</span>
      {!brief && (
        <small>
          {endedAt ? 'took' : 'waited'} <Elapsed from={createdAt} to={endedAt} />
        </small>
      )}
    </>
  );
  return (
    <ListRow
      href={requestPath(id)}
      icon={
        brokeTarget ? <StatusIcon status="error" label="broke the target" /> : <StatusIcon status={status} />
      }
      gist={gist}
      times={times}
    >
      <span className="number">{id}</span>
      <bdi>{refsOf(request)}</bdi>
      {!brief && <span className="by">{submitterOf(request)}</span>}
      {needsYou && <span className="chip urgent">needs you</span>}
      {!brief && brokeTarget && <span className="chip urgent">broke the target</span>}
      {!brief && priority !== 0 && <span className="chip">priority {priority}</span>}
    </ListRow>
  );
});
