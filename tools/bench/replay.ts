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
const SPEED_UP = 60;
const BUDGET = HISTORIES['real-busy'];

// A build takes as long as the change that comes last in it. A build of the bare target takes as long as the change
// that last failed in the same scopes. Both are as in the simulator.
const SCRIPT = `
lengths=$(dirname "$0")
failed="$lengths/failed-$(echo "$LANDQ_SCOPES" | cksum | cut -d' ' -f1)"
change=$(git log -1 --format=%s)
[ "$LANDQ_HEAD_SHA" != "$(git rev-parse origin/main)" ] || change=$(cat "$failed")
read -r passes fails < "$lengths/$change"
for scope in $(echo "$LANDQ_SCOPES" | tr , ' ' | sed 's/[*]/all/'); do
  for bad in $(find . -name 'BAD-*' -not -path './.git/*'); do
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
  for (const { id, buildSec, failAt } of trace)
    await writeFile(join(lengths, id), `${buildSec} ${buildSec * failAt}\n`);
  await rm(join(world.repo.remote, 'hooks'), { recursive: true });
  await world.repo.branchAll(Object.fromEntries(trace.map((change) => [change.id, filesOf(change)])));

  const names = trace.flatMap(({ scopes }) => (isEvery(scopes) ? [] : scopes));
  const paths = Object.fromEntries(names.map((scope) => [scope, [`${scope}/**`]]));
  const build = { command: `sh '${join(lengths, 'build.sh')}'` };
  world.options = { queue: { buildBudget: BUDGET, pollInterval: '5s', scopes: { paths }, build } };
}

const secondsBetween = (from: string | null, to: string | null): number =>
  from && to ? (Date.parse(to) - Date.parse(from)) / 1000 : 0;

/** Plays the start of a real history through a running landq and through the simulator, with time sped up in both. */
export async function benchReplay(): Promise<void> {
  const trace = readTrace('real-busy')
    .slice(0, CHANGES)
    .map((change) => ({ ...change, atSec: change.atSec / SPEED_UP, buildSec: change.buildSec / SPEED_UP }));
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
    const builds = await world.ci.builds();
    const ciSec = builds.reduce((sum, { startedAt, endedAt }) => sum + secondsBetween(startedAt, endedAt), 0);

    const simulated = simulate(trace, { budget: BUDGET, maxChangesPerBuild: 1 }, 'landq', {
      scale: SPEED_UP,
    });
    console.log(
      `Landed ${landed.length} against ${simulated.landed}, in ${builds.length} builds against ${simulated.builds}`,
    );
    report('Median wait, live against simulated', 's', waitSec, simulated.p50Sec / SPEED_UP, '0.85 to 1.15');
    report('CI time, likewise', 's', ciSec, simulated.ciSec / SPEED_UP, '0.85 to 1.15');
  } finally {
    await world.destroy();
  }
}
