import { factsOf, type Facts } from './facts';
import { Forecast, type Prospect } from './forecast';
import { readyToLand } from './landing';
import { Frontier } from './line';
import { placed } from './places';
import { EVERY_SCOPE, sharedScope } from './scopes';
import type { Batch, Outlook, Snapshot, Wait } from './snapshot';

/** What each batch waits on, and when it should land. */
export function explain(given: Snapshot): Map<number, Outlook> {
  const { snapshot, numberAt } = placed(given);
  const facts = factsOf(snapshot);
  const { nowSec, budget, maxChangesPerBuild, paused } = snapshot;
  const ready = new Set(readyToLand(facts));
  const forecast = new Forecast(facts, new Set(snapshot.batches.filter((b) => b.landing || ready.has(b))));
  const prospects = new Map(forecast.prospects.map((prospect) => [prospect.batch, prospect]));
  const numbered = new Map(snapshot.batches.map((batch) => [batch.id, batch]));

  const outlooks = new Map<number, Outlook>();
  const nearest = new Frontier();
  const running = facts.evidence.trials.filter((trial) => trial.status === 'running');
  let busySlots = running.length;
  let backlogSec = running.reduce((sum, trial) => sum + forecast.endSec(trial) - nowSec, 0);

  for (const batch of snapshot.batches) {
    const before = numbered.get(nearest.at(batch.scopes));
    const wait = verdictWait(batch, facts, ready) ?? buildWait(batch, prospects.get(batch), before, facts);
    const stuck = facts.blame.gone.has(batch.id) || facts.blame.parked.has(batch.id);
    if (!stuck) nearest.raise(batch.scopes, batch.id);

    let landsInSec = forecast.verdictSec(batch) - nowSec;
    if (wait.on === 'slot' || (wait.on === 'dependency' && wait.own === 'unbuilt')) {
      const slotSec = busySlots++ < budget ? 0 : backlogSec / Math.max(1, budget);
      landsInSec = Math.max(landsInSec, slotSec + batch.estimateSec);
      backlogSec += batch.estimateSec / maxChangesPerBuild;
    }
    if (wait.on === 'dependency') wait.batch = numberAt(wait.batch);
    outlooks.set(numberAt(batch.id), stuck || (paused && !batch.landing) ? { wait } : { wait, landsInSec });
  }
  return outlooks;
}

function verdictWait(batch: Batch, { blame, snapshot }: Facts, ready: Set<Batch>): Wait | undefined {
  if (batch.landing) return { on: 'landing' };
  if (ready.has(batch)) return { on: snapshot.paused ? 'resume' : 'runway' };
  if (blame.doubted.has(batch.id)) return { on: 'target-check' };
  const red = blame.parked.get(batch.id);
  if (red) return { on: 'red-target', build: red.build.id };
  const rejection = blame.gone.has(batch.id) && blame.reject.find((entry) => entry.batch === batch.id);
  return rejection ? { on: 'build', build: rejection.build } : undefined;
}

function buildWait(
  batch: Batch,
  prospect: Prospect | undefined,
  before: Batch | undefined,
  facts: Facts,
): Wait {
  const { evidence, line, snapshot } = facts;
  const answer = prospect?.likeliest.answer;
  const running = (answer ?? evidence.holding(batch).filter((trial) => trial.vouchesFor(batch))).find(
    (trial) => trial.status === 'running',
  );
  if (running) return { on: 'build', build: running.build.id };

  const behind = (own: 'passed' | 'failed' | 'conflict' | 'unbuilt'): Wait | undefined =>
    before && {
      on: 'dependency',
      batch: before.id,
      scope: sharedScope(batch.scopes, before.scopes) ?? EVERY_SCOPE,
      own,
    };
  if (!answer) {
    const held = !prospect && (batch.requires.length > 0 || !line.reachable(batch));
    return (held ? behind('unbuilt') : undefined) ?? { on: 'slot' };
  }
  const setback = answer.find((trial) => !trial.hopeful);
  const clash = setback?.open.at(-1) === batch ? 'conflict' : 'unbuilt';
  const own = !setback ? 'passed' : setback.status === 'failed' ? 'failed' : clash;
  return behind(own) ?? { on: snapshot.paused ? 'resume' : 'runway' };
}
