import type { TryView } from '@landq/contracts';
import type { TryRow } from '@landq/storage';

export function tryView({ n, changes, actor, build, result, createdAt, endedAt }: TryRow): TryView {
  const ended = { status: 'error', message: 'Its request has entered the line, or has ended.' } as const;
  const progress =
    build === null
      ? ({ status: 'waiting', message: 'Waiting for a build slot that no landing needs.' } as const)
      : ({ status: 'running', message: `Waiting for build ${build}.` } as const);
  return {
    id: n,
    ...(result ?? (endedAt === null ? progress : ended)),
    changes: changes.map(({ ref, sha }) => ({ ref, sha })),
    actor,
    build,
    createdAt: new Date(createdAt).toISOString(),
    endedAt: endedAt === null ? null : new Date(endedAt).toISOString(),
  };
}
