import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { World } from '@landq/e2e';
import { git } from '@landq/git';
import { report } from './measure';
import { onTrack, tree } from './track';

const MB = 1024 * 1024;
const HISTORY_MB = 300;
const SAMPLES = 20;

/** Commits a file of random bytes again and again, and then deletes it. */
async function growHistory({ repo }: World): Promise<void> {
  const commit = (change: string): string =>
    `commit refs/heads/main\ncommitter Tester <tester@example.com> 1700000000 +0000\ndata 0\n${change}\n`;
  const versions = Array.from({ length: HISTORY_MB }, () => [
    commit(`M 100644 inline big\ndata ${MB}`),
    randomBytes(MB),
  ]);
  const parts = [commit(`from ${await repo.tip()}`), ...versions.flat(), commit('D big')];
  const input = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const noPacking = ['-c', 'core.compression=0', '-c', 'core.bigFileThreshold=1k'];
  await git([...noPacking, `--git-dir=${repo.remote}`, 'fast-import', '--quiet'], { input });
}

/** What a process, and the children that it has waited for, have written to files. Linux counts none in a tmpfs. */
const megabytesWrittenBy = (pid: number): number =>
  Number(/^write_bytes: (\d+)/m.exec(readFileSync(`/proc/${pid}/io`, 'utf8'))?.[1]) / MB;

export function benchWritten(): Promise<void> {
  return onTrack(
    1 + SAMPLES,
    tree(100),
    async ({ world, branches, land }) => {
      const pid = Number(world.processes.get('up')?.pid);
      const samples = [];
      for (const branch of branches) {
        const before = megabytesWrittenBy(pid);
        await land([branch]);
        await world.quiet();
        samples.push(megabytesWrittenBy(pid) - before);
      }
      const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length;
      report(
        "Written for a queue's first change, against the history",
        'MB',
        Number(samples.shift()),
        HISTORY_MB,
        'about 2',
      );
      report('Written for each later change, likewise', 'MB', mean(samples), HISTORY_MB, 'at most 10 MB');
    },
    { prepare: growHistory },
  );
}
