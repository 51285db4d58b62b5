import { untrustedBeneath } from './lists';
import { MaxByScope } from './max-by-scope';
import type { BatchPlan } from './policy/batch-plan';
import { Forecast } from './policy/forecast';
import { renumberByPlace } from './policy/places';
import { type QueueState, queueStateOf } from './policy/queue-state';
import { EVERY_SCOPE, sharedScope } from './scopes';
import type { Batch, Outlook, Snapshot, Wait } from './snapshot';
import { spellOutEveryScope } from './spell-out';
import { isOutOfLine } from './verdicts/blame';
import type { BuildInLine } from './verdicts/build-in-line';
import { readyToLand } from './verdicts/landing';

type OwnResult = Extract<Wait, { on: 'dependency' }>['own'];

/** Returns, for the ID of each batch, what it waits on and when it should land. */
export function explain(given: Snapshot): Map<number, Outlook> {
  const { snapshot, originalId } = renumberByPlace(spellOutEveryScope(given));
  const state = queueStateOf(snapshot);
  const { nowSec, budget, maxChangesPerBuild, paused } = snapshot;
  const ready = new Set(readyToLand(state));
  const landing = new Set(snapshot.batches.filter((batch) => batch.landing || ready.has(batch)));
  const forecast = new Forecast(state, landing);
  const plans = new Map(forecast.plans.map((plan) => [plan.batch, plan]));
  const batchesById = new Map(snapshot.batches.map((batch) => [batch.id, batch]));

  const outlooks = new Map<number, Outlook>();
  const lastIdByScope = new MaxByScope();
  const [overdue, guessed] = [new MaxByScope(), new MaxByScope()];
  const running = state.evidence.builds.filter((build) => build.status === 'running');
  let busySlots = running.length;
  let backlogSec = running.reduce((sum, build) => sum + forecast.endSec(build) - nowSec, 0);

  for (const batch of snapshot.batches) {
    const nearestDependency = batchesById.get(lastIdByScope.maxIn(batch.scopes));
    const wait =
      verdictWait(batch, state, ready) ?? buildWait(batch, plans.get(batch), nearestDependency, state);
    const outOfLine = isOutOfLine(batch, state.blame);
    if (!outOfLine) lastIdByScope.record(batch.scopes, batch.id);

    // The forecast assumes that there are enough slots, so a batch with no build yet adds its wait for one.
    let landsInSec = forecast.verdictSec(batch) - nowSec;
    if (
      wait.on === 'slot' ||
      wait.on === 'untrusted' ||
      (wait.on === 'dependency' && wait.own === 'unbuilt')
    ) {
      const slotWaitSec = busySlots < budget ? 0 : backlogSec / Math.max(1, budget);
      landsInSec = Math.max(landsInSec, slotWaitSec + batch.estimateSec);
      busySlots++;
      backlogSec += batch.estimateSec / maxChangesPerBuild;
    }
    if ('batch' in wait) wait.batch = originalId(wait.batch);
    // What is unknown about a batch is also unknown about those that wait for it, unless they overtake it.
    const waitsInOrder = !landing.has(batch) && !plans.get(batch)?.overtakingPaths.length;
    const ownBuild = landing.has(batch) || outOfLine ? undefined : state.evidence.vouchingFor(batch);
    const isOverdue =
      (ownBuild && hasOutrunEstimate(ownBuild, nowSec)) || (waitsInOrder && overdue.hasAnyIn(batch.scopes));
    const ownIsGuess = batch.estimateIsGuess && !landing.has(batch) && ownBuild?.status !== 'passed';
    const isGuess = ownIsGuess || (waitsInOrder && guessed.hasAnyIn(batch.scopes));
    if (isOverdue && !outOfLine) overdue.record(batch.scopes, batch.id);
    if (isGuess && !outOfLine) guessed.record(batch.scopes, batch.id);

    const hasNoExpectedTime = outOfLine || isOverdue || ((paused || batch.frozen) && !batch.landing);
    outlooks.set(
      originalId(batch.id),
      hasNoExpectedTime ? { wait } : { wait, landsInSec, ...(isGuess && { isGuess }) },
    );
  }
  return outlooks;
}

/** A second's grace keeps the start-up of a very short build from counting. */
const hasOutrunEstimate = ({ status, record, last }: BuildInLine, nowSec: number): boolean =>
  status === 'running' && nowSec > record.startedSec + (last?.estimateSec ?? 0) + 1;

/** Returns the wait of a batch whose path has come true and has a result, or undefined for any other batch. */
function verdictWait(batch: Batch, { blame, snapshot }: QueueState, ready: Set<Batch>): Wait | undefined {
  if (batch.landing) return { on: 'landing' };
  if (ready.has(batch)) return { on: snapshot.paused ? 'resume' : 'runway' };
  if (blame.needsTargetCheck.has(batch.id)) return { on: 'target-check' };
  const cause = blame.setAside.get(batch.id);
  if (cause?.until === 'control') return { on: 'target-check' };
  if (cause?.until === 'second-try') return { on: 'second-try', build: cause.secondTry?.record.id };
  if (cause?.until === 'green') return { on: 'red-target', build: cause.failure.record.id };
  if (cause?.until === 'push') return { on: 'other-push' };
  if (!blame.removed.has(batch.id)) return undefined;
  const build = blame.reject.find((entry) => entry.batch === batch.id)?.build;
  return build === undefined ? undefined : { on: 'build', build };
}

/** Returns the wait of a batch that still needs a slot, the end of a build, or the verdict on a dependency. */
function buildWait(
  batch: Batch,
  plan: BatchPlan | undefined,
  nearestDependency: Batch | undefined,
  { evidence, graph, snapshot }: QueueState,
): Wait {
  const decidedBy = plan?.likeliest.decidedBy;
  const builds = decidedBy ?? evidence.containing(batch).filter((build) => build.vouchesFor(batch));
  const running = builds.find((build) => build.status === 'running');
  if (running) return { on: 'build', build: running.record.id };

  const untrusted = plan && !decidedBy ? untrustedBeneath(plan.likeliest.batches) : undefined;
  if (untrusted) return { on: 'untrusted', batch: untrusted.id };
  if (nearestDependency) {
    const scope = sharedScope(batch.scopes, nearestDependency.scopes) ?? EVERY_SCOPE;
    const onDependency = { on: 'dependency', batch: nearestDependency.id, scope } as const;
    if (decidedBy) return { ...onDependency, own: ownResult(batch, decidedBy) };
    const cannotBeBuiltYet = !plan && (batch.requires.length > 0 || !graph.isWithinDepth(batch));
    if (cannotBeBuiltYet) return { ...onDependency, own: 'unbuilt' };
  }
  if (!decidedBy) return { on: 'slot', try: snapshot.tries?.findLast(({ build }) => build)?.id };
  return { on: snapshot.paused ? 'resume' : 'runway' };
}

function ownResult(batch: Batch, finishedBuilds: readonly BuildInLine[]): OwnResult {
  const unsuccessful = finishedBuilds.find((build) => build.unsuccessful);
  if (!unsuccessful) return 'passed';
  if (unsuccessful.status === 'failed') return 'failed';
  // If the conflict was in an earlier batch of the path, this batch was never applied.
  return unsuccessful.last === batch ? 'conflict' : 'unbuilt';
}
