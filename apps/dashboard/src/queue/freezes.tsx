import type { FreezeView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Action, ReasonField, reasonIn } from '../components/action';
import { Card, Notice } from '../components/layout';
import { ListRow } from '../components/row';
import { useCurrentQueue } from '../data/current-queue';
import { useLiveQuery } from '../data/queries';
import { shortTime } from '../format';

export function FreezeAction(): ReactNode {
  const { api, queue } = useCurrentQueue();
  async function freeze(fields: FormData): Promise<string> {
    const timeIn = (name: string): string | undefined =>
      fields.get(name) ? new Date(String(fields.get(name))).toISOString() : undefined;
    const allowPriority = fields.get('priority') ? Number(fields.get('priority')) : undefined;
    const { active, from } = await api.freeze({
      reason: reasonIn(fields) ?? '',
      from: timeIn('from'),
      until: timeIn('until'),
      allowPriority,
    });
    return active ? `Froze ${queue}.` : `${queue} will freeze on ${shortTime(from)}.`;
  }
  const body = (
    <>
      <p>Builds go on, and only hotfixes land. Times are in your time zone.</p>
      <ReasonField label="Why it is frozen" required />
      <label>
        From (default: now)
        <input name="from" type="datetime-local" />
      </label>
      <label>
        Until (default: until it is lifted)
        <input name="until" type="datetime-local" />
      </label>
      <label>
        Lowest priority that may land (default: none)
        <input name="priority" type="number" min={-1_000} max={1_000} />
      </label>
    </>
  );
  return (
    <Action
      label="Freeze"
      icon="snow"
      needs="admin"
      confirm={{ title: `Freeze ${queue}?`, label: 'Freeze the queue', body }}
      run={freeze}
    />
  );
}

function LiftAction({ id }: { id: number }): ReactNode {
  const { api } = useCurrentQueue();
  const confirm = {
    title: 'Lift this freeze?',
    label: 'Lift the freeze',
    body: <ReasonField label="Why it is lifted" />,
  };
  return (
    <Action
      label="Lift"
      needs="admin"
      confirm={confirm}
      run={(fields) => api.unfreeze(id, reasonIn(fields)).then(() => 'Lifted the freeze.')}
    />
  );
}

const originOf = ({ actor, weekly }: FreezeView): string =>
  weekly ? `Every week, ${weekly}.` : `Set by ${actor}.`;

const describeEnd = (until: string | null): string => `until ${until ? shortTime(until) : 'it is lifted'}`;

export function FreezeNotice({
  freeze,
  frozenUntil,
}: {
  freeze: FreezeView;
  frozenUntil: string | null;
}): ReactNode {
  const { id, reason, until, allowPriority } = freeze;
  return (
    <Notice tone="tone-accent" icon="snow" action={id !== null && <LiftAction id={id} />}>
      <strong>Frozen {describeEnd(frozenUntil)}:</strong> <bdi>{reason}</bdi>. Builds go on, and{' '}
      {allowPriority === null ? 'nothing lands' : `only priority ${allowPriority} or more lands`}.{' '}
      {originOf(freeze)}
      {until !== frozenUntil && ` This freeze lasts ${describeEnd(until)}, and another goes on after it.`}
    </Notice>
  );
}

export function ComingFreezes(): ReactNode {
  const coming =
    useLiveQuery(['freezes'], async (api) => (await api.freezes()).items.filter(({ active }) => !active))
      .data ?? [];
  if (coming.length === 0) return null;
  return (
    <Card title="Coming freezes">
      <ul className="rows brief">
        {coming
          .toSorted((a, b) => a.from.localeCompare(b.from))
          .map((freeze, index) => (
            <ListRow
              key={freeze.id ?? `weekly ${index}`}
              text={<bdi>{freeze.reason}</bdi>}
              gist={`From ${shortTime(freeze.from)}${freeze.until ? ` to ${shortTime(freeze.until)}` : ''}. ${originOf(freeze)}`}
              action={freeze.id !== null && <LiftAction id={freeze.id} />}
            />
          ))}
      </ul>
    </Card>
  );
}
