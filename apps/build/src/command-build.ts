import { recordResult, startBuild } from '@landq/queue';
import { startLeasedCommand } from '@landq/runs';
import { type BuildRow, builds } from '@landq/storage';
import type { Context } from '@landq/worker';
import type { Subject } from './start-build';

export function startCommandBuild(
  context: Context,
  { queue, n, covers }: BuildRow,
  subject: Subject,
  command: string,
): Promise<void> {
  const repository = context.repository(queue);
  return startLeasedCommand(context, {
    kind: 'build',
    queue,
    n,
    command,
    timeoutMs: repository.config.build.timeout,
    subject: { ...subject, name: String(n), scopes: covers },
    async claim(line, owner) {
      const build = await builds.get(line.tx, queue, n);
      if (build.status !== 'queued') return false;
      await startBuild(line, build, { ...subject, owner });
      return true;
    },
    record: (result) => recordResult(repository, n, { ...subject, ...result }),
  });
}
