import type { ReactNode } from 'react';
import { Notice } from '../components/layout';
import { outage } from '../data/health';
import { useStore } from '../data/store';
import { fullTime } from '../format';

/** `isEmpty` is for a page that has read nothing yet. */
export function OutageNotice({ isEmpty }: { isEmpty?: boolean }): ReactNode {
  const fault = useStore(outage);
  if (!fault) return null;
  return (
    <div className="outage" role="alert">
      <Notice tone="tone-bad" icon="alert">
        <strong>
          {isEmpty ? 'Not live' : `Not live since ${fullTime(new Date(fault.since).toISOString())}`}:
        </strong>{' '}
        {fault.cause.replace(/\.$/, '')}.{' '}
        {isEmpty ? 'The page keeps trying.' : 'The page shows what was true then, and is reconnecting.'}
      </Notice>
    </div>
  );
}
