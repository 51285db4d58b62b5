import type { AgentView, BuildStatus, RequestStatus } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Icon, type IconName } from './icon';

export type Status = RequestStatus | BuildStatus | AgentView['status'] | 'building' | 'waiting';
type Tone = 'good' | 'bad' | 'busy' | 'accent' | 'quiet';

/** Each status has an icon as well as a colour, so that colour is never the only difference. */
const APPEARANCE: Record<Status, [Tone, IconName]> = {
  accepted: ['quiet', 'ring'],
  speculating: ['busy', 'clock'],
  building: ['busy', 'spinner'],
  waiting: ['quiet', 'clock'],
  landing: ['accent', 'landing'],
  landed: ['good', 'check'],
  rejected: ['bad', 'cross'],
  cancelled: ['quiet', 'barred'],
  error: ['bad', 'alert'],
  queued: ['quiet', 'clock'],
  running: ['busy', 'spinner'],
  stopping: ['quiet', 'spinner'],
  passed: ['good', 'check'],
  failed: ['bad', 'cross'],
  'timed-out': ['bad', 'clock'],
  conflict: ['bad', 'alert'],
  lost: ['quiet', 'alert'],
  idle: ['quiet', 'ring'],
};

export const toneOf = (status: Status): string => `tone-${APPEARANCE[status][0]}`;
export const statusLabel = (status: string): string => status.replace('-', ' ');

export function StatusIcon({ status, label = status }: { status: Status; label?: string }): ReactNode {
  return (
    <span
      className={`status-icon ${toneOf(status)}`}
      role="img"
      aria-label={label}
      title={statusLabel(label)}
    >
      <Icon name={APPEARANCE[status][1]} />
    </span>
  );
}

export function Badge({ status }: { status: Status }): ReactNode {
  return (
    <span className={`badge ${toneOf(status)}`}>
      <Icon name={APPEARANCE[status][1]} />
      {statusLabel(status)}
    </span>
  );
}
