import type { TryView } from '@landq/contracts';
import type { TryRow } from '@landq/storage';

export function tryView({ n, changes, actor, build, result, createdAt, endedAt }: TryRow): TryView {
  const progress =
    build === null
      ? ({ status: 'waiting', message: 'Waiting for a build slot that no landing needs.' } as const)
      : ({ status: 'running', message: `Waiting for build ${build}.` } as const);
  return {
    id: n,
    ...(result ?? progress),
    changes: changes.map(({ ref, sha }) => ({ ref, sha })),
    actor,
    build,
    createdAt: new Date(createdAt).toISOString(),
    endedAt: endedAt === null ? null : new Date(endedAt).toISOString(),
  };
}
