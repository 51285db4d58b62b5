import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { allOf } from '@landq/client';
import { World } from '@landq/e2e';
import { isEvery } from '@landq/planner';
import { type Change, percentile, simulate } from '@landq/simulator';
import { HISTORIES, readTrace } from './histories';
import { report } from './measure';

const CHANGES = 200;
const BUDGET = HISTORIES['real-busy'];
/** Jobs are short, so their trace is played more slowly, and its long gaps are cut to make up for that. */
const SPEED_UP = { whole: 60, jobs: 40 };
const LONGEST_GAP_SEC = 180;

// A job takes as long as that of the change that comes last in it. One on the bare target takes as long as that of the
// change that last failed in the same scopes. Both are as in the simulator.
const SCRIPT = `
lengths=$(dirname "$0")
failed="$lengths/failed-$(echo "$LANDQ_SCOPES" | cksum | cut -d' ' -f1)"
change=$(git log -1 --format=%s)
[ "$LANDQ_HEAD_SHA" != "$(git rev-parse origin/main)" ] || change=$(cat "$failed")
file="$lengths/$change"
[ "$LANDQ_JOB" = build ] || file="$file-$LANDQ_SCOPES"
read -r passes fails < "$file"
for scope in $(echo "$LANDQ_SCOPES" | tr , ' ' | sed 's/[*]/all/'); do
  for bad in $(git ls-files '*BAD-*'); do
    case "$scope $bad" in all*|*BAD-all-*|*BAD-$scope-*) sleep "$fails"; echo "$change" > "$failed"; exit 1;; esac
  done
done
sleep "$passes"
`;

function filesOf({ id, scopes, breaks }: Change): Record<string, string> {
  const folders = isEvery(scopes) ? [''] : scopes.map((scope) => `${scope}/`);
  const bad = breaks && { [`${folders[0]}BAD-${breaks.replace('*', 'all')}-${id}`]: '' };
  return { ...Object.fromEntries(folders.map((folder) => [`${folder}${id}`, id])), ...bad };
}

async function prepare(world: World, trace: Change[]): Promise<void> {
  const lengths = join(world.folder, 'lengths');
  await mkdir(lengths);
  await writeFile(join(lengths, 'build.sh'), SCRIPT);
  for (const { id, buildSec, jobSec = {}, failAt } of trace) {
    const files = [[id, buildSec], ...Object.entries(jobSec).map(([scope, sec]) => [`${id}-${scope}`, sec])];
    for (const [name, sec] of files as [string, number][])
      await writeFile(join(lengths, name), `${sec} ${sec * failAt}\n`);
  }
  await rm(join(world.repo.remote, 'hooks'), { recursive: true });
  await world.repo.branchAll(Object.fromEntries(trace.map((change) => [change.id, filesOf(change)])));

  const names = trace.flatMap(({ scopes, jobSec = {} }) => (isEvery(scopes) ? Object.keys(jobSec) : scopes));
  const paths = Object.fromEntries(names.map((scope) => [scope, [`${scope}/**`]]));
  const command = `sh '${join(lengths, 'build.sh')}'`;
  const build = trace[0]?.jobSec ? { jobs: { test: { command, each: 'scope' } } } : { command };
  world.options = { queue: { buildBudget: BUDGET, pollInterval: '5s', scopes: { paths }, build } };
}

const secondsBetween = (from: string | null, to: string | null): number =>
  from && to ? (Date.parse(to) - Date.parse(from)) / 1000 : 0;

function spedUp(trace: Change[], speedUp: number, longestGapSec = Infinity): Change[] {
  const changes = trace.toSorted((a, b) => a.atSec - b.atSec).slice(0, CHANGES);
  let atSec = 0;
  return changes.map(({ jobSec, ...change }, at) => ({
    ...change,
    atSec: (atSec += Math.min(longestGapSec, change.atSec - (changes[at - 1] ?? change).atSec) / speedUp),
    buildSec: change.buildSec / speedUp,
    jobSec:
      jobSec && Object.fromEntries(Object.entries(jobSec).map(([scope, sec]) => [scope, sec / speedUp])),
  }));
}

export const benchReplay = (): Promise<void> =>
  replay(spedUp(readTrace('real-busy'), SPEED_UP.whole), SPEED_UP.whole);

export const benchReplayJobs = (): Promise<void> =>
  replay(spedUp(readTrace('jobs'), SPEED_UP.jobs, LONGEST_GAP_SEC), SPEED_UP.jobs);

/** Plays the start of a real history through a running landq and through the simulator, with time sped up in both. */
async function replay(trace: Change[], speedUp: number): Promise<void> {
  const world = await World.create();
  try {
    await prepare(world, trace);
    await world.start();
    const began = performance.now();
    const ids = [];
    for (const { id, atSec } of trace) {
      await delay(Math.max(0, began + atSec * 1000 - performance.now()));
      ids.push(await world.submit(id));
    }
    for (const id of ids) await world.ended(id);

    const landed = (await allOf(world.api.requests)).filter(({ status }) => status === 'landed');
    const waitSec = percentile(
      landed.map(({ createdAt, endedAt }) => secondsBetween(createdAt, endedAt)),
      0.5,
    );
    const jobs = (await world.ci.builds())
      .flatMap((build) => build.jobs)
      .filter((job) => job.startedAt && !job.reusedFrom);
    const ciSec = jobs.reduce((sum, { startedAt, endedAt }) => sum + secondsBetween(startedAt, endedAt), 0);

    const simulated = simulate(trace, { budget: BUDGET, maxChangesPerBuild: 1 }, 'landq', {
      scale: speedUp,
    });
    console.log(
      `Landed ${landed.length} against ${simulated.landed}, in ${jobs.length} jobs against ${simulated.builds}`,
    );
    report('Median wait, live against simulated', 's', waitSec, simulated.p50Sec / speedUp, '0.85 to 1.15');
    report('CI time, likewise', 's', ciSec, simulated.ciSec / speedUp, '0.85 to 1.15');
  } finally {
    await world.destroy();
  }
}
