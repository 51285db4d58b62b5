import { lowestPriorityThatLands } from '@landq/client';
import type { RequestView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { Action, ReasonField, reasonIn } from '../components/action';
import { requestPath } from '../components/links';
import { useCurrentQueue } from '../data/current-queue';
import { useLiveQuery, useQueue } from '../data/queries';

const LinkButton = ({ to, children }: { to: string; children: string }): ReactNode => (
  <Link className="button" href={requestPath(to)}>
    {children} {to}
  </Link>
);

/** A request that has been retried leads to its retry, since a second retry would only repeat that one. */
export function RetryAction({ request: { id, retry } }: { request: RequestView }): ReactNode {
  const { api } = useCurrentQueue();
  const [, navigate] = useLocation();
  async function run(): Promise<string> {
    const again = await api.retry(id);
    navigate(requestPath(again.id));
    return `Submitted again as ${again.id}.`;
  }
  if (retry) return <LinkButton to={retry}>Retried as</LinkButton>;
  return <Action label="Retry" icon="retry" look="primary" needs="submit" run={run} />;
}

function RevertAction({ request: { id, revert, reason, priority } }: { request: RequestView }): ReactNode {
  const { api } = useCurrentQueue();
  const [, navigate] = useLocation();
  const status = useLiveQuery(['revert', revert], async () =>
    revert ? (await api.request(revert)).status : null,
  ).data;
  async function run(fields: FormData): Promise<string> {
    const made = await api.revert(id, { reason: reasonIn(fields), priority: Number(fields.get('priority')) });
    navigate(requestPath(made.id));
    return `Submitted ${made.id}, which reverts ${id} if it lands.`;
  }
  if (reason?.kind !== 'landed' || status === undefined) return null;
  if (revert && status === 'landed') return <LinkButton to={revert}>Reverted by</LinkButton>;
  if (revert && !['rejected', 'cancelled', 'error'].includes(status ?? ''))
    return <LinkButton to={revert}>Being reverted by</LinkButton>;
  const body = (
    <>
      <p>A new request undoes it, and is built and landed like any other.</p>
      <ReasonField label="Why it is reverted" />
      <PriorityField value={Math.max(0, priority)} />
    </>
  );
  return (
    <Action
      label="Revert"
      icon="undo"
      needs="submit"
      confirm={{ title: `Revert ${id}?`, label: 'Submit the revert', body }}
      run={run}
    />
  );
}

function PriorityField({ value }: { value: number }): ReactNode {
  const queue = useQueue().data;
  const needed = queue && queue.freezes.length > 0 ? lowestPriorityThatLands(queue) : undefined;
  return (
    <>
      <label>
        Priority (higher goes first; 0 is normal)
        <input
          key={value}
          name="priority"
          type="number"
          required
          min={-1_000}
          max={1_000}
          defaultValue={value}
        />
      </label>
      {needed !== undefined && (
        <p>
          The queue is frozen, and {needed === Infinity ? 'nothing' : `only priority ${needed} or more`}{' '}
          lands.
        </p>
      )}
    </>
  );
}

function DismissAction({ id }: { id: string }): ReactNode {
  const { api } = useCurrentQueue();
  const dismiss = (): Promise<string> => api.dismiss(id).then(() => `${id} needs nobody.`);
  return <Action label="Dismiss" needs="submit" run={dismiss} />;
}

function WaitingActions({ request: { id, priority } }: { request: RequestView }): ReactNode {
  const { api } = useCurrentQueue();
  async function bump(fields: FormData): Promise<string> {
    return `${id} has priority ${(await api.bump(id, Number(fields.get('priority')), reasonIn(fields))).priority}.`;
  }
  async function cancel(fields: FormData): Promise<string> {
    const { status, endedAt } = await api.cancel(id, reasonIn(fields));
    if (!endedAt) return `${id} will be cancelled, unless its push is under way.`;
    if (status !== 'cancelled')
      throw new Error(`${id} was not cancelled: it had ended already, as ${status}.`);
    return `${id} is cancelled.`;
  }
  const bumpBody = (
    <>
      <PriorityField value={priority} />
      <ReasonField label="Why it changes" />
    </>
  );
  const cancelBody = (
    <>
      <p>It loses its place in the line, and those behind it are built without it.</p>
      <ReasonField label="Why it is cancelled" />
    </>
  );
  return (
    <>
      <Action
        label="Bump"
        icon="up"
        needs="submit"
        confirm={{ title: `Change the priority of ${id}?`, label: 'Change it', body: bumpBody }}
        run={bump}
      />
      <Action
        label="Cancel"
        icon="barred"
        look="danger"
        needs="submit"
        confirm={{ title: `Cancel ${id}?`, label: 'Cancel the request', body: cancelBody }}
        run={cancel}
      />
    </>
  );
}

export function RequestActions({ request }: { request: RequestView }): ReactNode {
  if (request.status === 'landed') return <RevertAction request={request} />;
  if (!request.endedAt) return <WaitingActions request={request} />;
  return (
    <>
      {request.needsOwner && <DismissAction id={request.id} />}
      <RetryAction request={request} />
    </>
  );
}
