import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Clone, Remote } from '@landq/git';
import { accessFor, Checkouts, openWorkArea, removeFolder, type Workspace } from '@landq/sandbox';
import { TestRepo } from '@landq/testing';
import { median, report, timed } from './measure';
import { tree } from './track';

const JOBS = 24;
const SAMPLES = 7;

/** Returns a function that starts all the jobs of the next candidate, and times them until each has run `true`. */
async function starterFor(folder: string, files: number): Promise<() => Promise<number>> {
  const repo = await TestRepo.create(folder, tree(files));
  const branches = Array.from({ length: 1 + SAMPLES }, (_, n) => `change-${n}`);
  await repo.branchAll(Object.fromEntries(branches.map((name) => [name, { [name]: '' }])));
  const clone = new Clone(join(folder, 'clone.git'));
  const remote = new Remote(repo.remote, clone, { timeoutMs: 60_000 });
  const host = { area: await openWorkArea(folder), hidden: [], configFolder: folder, userEnv: process.env };
  const checkouts = new Checkouts(host, clone, repo.remote, remote);
  const [target, access] = [await repo.tip(), accessFor(host, {}, { isTrusted: true })];

  return async () => {
    const head = await repo.tip(branches.shift());
    await remote.fetch([{ sha: head }]);
    const made: Workspace[] = [];
    async function job(): Promise<void> {
      const checkout = await checkouts.create({ head, target, branch: 'main', access });
      made.push(checkout);
      await checkout.run({ command: 'true', timeoutMs: 60_000, onOutput: () => undefined });
    }
    const ms = await timed(() => Promise.all(Array.from({ length: JOBS }, job)));
    for (const checkout of made) await checkout.remove();
    return ms;
  };
}

export async function benchStart(): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'landq-start-'));
  try {
    const large = await starterFor(join(folder, 'large'), 50_000);
    const small = await starterFor(join(folder, 'small'), 100);
    const samples: [number, number][] = [];
    for (let sample = 0; sample <= SAMPLES; sample++) samples.push([await large(), await small()]);
    // The first candidate makes the layers that the others share.
    const warm = samples.slice(1);
    const [own, baseline] = [median(warm.map(([ms]) => ms)), median(warm.map(([, ms]) => ms))];
    report(
      `Starting ${JOBS} jobs of a new candidate, with 50,000 files against 100`,
      'ms',
      own,
      baseline,
      'about 1',
    );
  } finally {
    await removeFolder(folder);
  }
}
