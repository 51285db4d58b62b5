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
  const { id, waitingOn, reason, priority, createdAt, endedAt, expectedAt } = request;
  const summary = brief ? statusLabel(reason?.kind ?? '') : (waitingOn ?? reason?.message.split('\n')[0]);
  const gist = summary && withShortShas(withLocalTimes(summary));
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
    <ListRow href={requestPath(id)} icon={<StatusIcon status={status} />} gist={gist} times={times}>
      <span className="number">{id}</span>
      <bdi>{refsOf(request)}</bdi>
      {!brief && <span className="by">{submitterOf(request)}</span>}
      {needsYou && <span className="chip urgent">needs you</span>}
      {!brief && priority !== 0 && <span className="chip">priority {priority}</span>}
    </ListRow>
  );
});
