import type { PauseView, QueueView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Action, ReasonField, reasonIn } from '../components/action';
import { Notice } from '../components/layout';
import { Ago } from '../components/time';
import { useCurrentQueue } from '../data/current-queue';

/** A resume lifts the user's own pause and landq's, and leaves these. */
const isAnothers = ({ kind, owner }: PauseView, user: string): boolean => kind === 'pause' && owner !== user;

function describeResumed({ name, pauses, freezes }: QueueView): string {
  if (pauses.length > 0)
    return `${name} is still paused by ${pauses.map(({ owner }) => owner).join(' and ')}.`;
  return `Resumed ${name}.${freezes.length > 0 ? ' It is still frozen.' : ''}`;
}

export function PauseSwitch({ pauses }: { pauses: PauseView[] }): ReactNode {
  const { api, queue, caller } = useCurrentQueue();
  if (pauses.some((pause) => !isAnothers(pause, caller.name))) {
    const resume = (): Promise<string> => api.resume().then(describeResumed);
    return <Action label="Resume" icon="play" look="primary" needs="admin" run={resume} />;
  }
  const body = (
    <>
      <p>Builds go on, and nothing lands until you resume the queue.</p>
      <ReasonField label="Reason, for those who wait" />
    </>
  );
  return (
    <Action
      label="Pause"
      icon="pause"
      needs="admin"
      confirm={{ title: `Pause ${queue}?`, label: 'Pause the queue', body }}
      run={(fields) => api.pause(reasonIn(fields)).then(() => `Paused ${queue}.`)}
    />
  );
}

function LiftAction({ owner }: { owner: string }): ReactNode {
  const { api } = useCurrentQueue();
  const confirm = {
    title: `Lift the pause by ${owner}?`,
    label: 'Lift the pause',
    body: <ReasonField label="Why it is lifted" />,
  };
  return (
    <Action
      label="Lift"
      needs="admin"
      confirm={confirm}
      run={(fields) => api.resume(reasonIn(fields), owner).then(describeResumed)}
    />
  );
}

export function PauseNotice({ pause }: { pause: PauseView }): ReactNode {
  const { caller } = useCurrentQueue();
  const { owner, reason, at } = pause;
  return (
    <Notice
      tone="tone-busy"
      icon="pause"
      action={isAnothers(pause, caller.name) && <LiftAction owner={owner} />}
    >
      <strong>Paused.</strong> Builds go on, and nothing lands. <bdi>{reason}</bdi>{' '}
      <span className="by">
        Paused by {owner}, <Ago at={at} />
      </span>
    </Notice>
  );
}
