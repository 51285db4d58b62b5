import { isSplit, jobLabel } from '@landq/client';
import type { SlotView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Card } from '../components/layout';
import { requestPath } from '../components/links';
import { ListRow } from '../components/row';
import { Loaded } from '../components/states';
import { StatusIcon } from '../components/status';
import { Elapsed } from '../components/time';
import { useLiveQuery } from '../data/queries';

const MAX_SLOTS_SHOWN = 12;

function describePath(slot: SlotView): string {
  const [head, ...ahead] = slot.requests.toReversed();
  if (slot.try) return head ? `${head}, while it waits to be ready` : `try ${slot.try}, which lands nothing`;
  if (!head) return 'the target by itself';
  const named = ahead.length > 3 ? `${ahead[0]} and ${ahead.length - 1} others` : ahead.reverse().join(', ');
  return `${head} on ${named || 'the target'}`;
}

function Slot({ slot }: { slot: SlotView }): ReactNode {
  const { id, build, requests, status, startedAt } = slot;
  const head = requests.at(-1);
  const isJob = isSplit([slot]);
  const search = new URLSearchParams({
    ...(head && { build: String(build) }),
    ...(isJob && { job: String(id) }),
  });
  return (
    <ListRow
      href={`${head ? requestPath(head) : `/builds/${build}`}${search.size > 0 ? `?${search}` : ''}`}
      icon={<StatusIcon status={status} />}
      gist={`${isJob ? `Build ${build}, ` : ''}${describePath(slot)}`}
      times={startedAt && <Elapsed from={startedAt} />}
    >
      {isJob ? <bdi>{jobLabel(slot)}</bdi> : `Build ${build}`}
    </ListRow>
  );
}

export function Slots(): ReactNode {
  return (
    <Card title="CI slots">
      <Loaded query={useLiveQuery(['jobs in slots'], (api) => api.slots())}>
        {(slots) => (
          <>
            <ul className="rows brief">
              {slots.slice(0, MAX_SLOTS_SHOWN).map((slot) => (
                <Slot key={slot.id} slot={slot} />
              ))}
            </ul>
            {slots.length === 0 && <p className="none">Every slot is free.</p>}
            {slots.length > MAX_SLOTS_SHOWN && (
              <p className="none">and {slots.length - MAX_SLOTS_SHOWN} more</p>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
