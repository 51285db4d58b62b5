import { holdsSlot, untrustedBeneath } from './lists';
import { specOf } from './matrix';
import { MaxByScope } from './max-by-scope';
import { type BatchPlan, isBuilt } from './policy/batch-plan';
import { Forecast } from './policy/forecast';
import { type QueueState, queueStateOf } from './policy/queue-state';
import { EVERY_SCOPE, sharedScope } from './scopes';
import type { Batch, Outlook, Snapshot, Wait } from './snapshot';
import { isOutOfLine } from './verdicts/blame';
import type { JobInLine } from './verdicts/job-in-line';
import { readyToLand } from './verdicts/landing';

type OwnResult = Extract<Wait, { on: 'dependency' }>['own'];

/** Returns, for the ID of each batch, what it waits on and when it should land. */
export function explain(given: Snapshot): Map<number, Outlook> {
  const state = queueStateOf(given);
  const { snapshot, originalId, layout } = state;
  const { nowSec, budget, maxChangesPerBuild, paused } = snapshot;
  const ready = new Set(readyToLand(state));
  const landing = new Set(snapshot.batches.filter((batch) => batch.landing || ready.has(batch)));
  const forecast = new Forecast(state, landing);
  const plans = new Map(forecast.plans.map((plan) => [plan.batch, plan]));
  const batchesById = new Map(snapshot.batches.map((batch) => [batch.id, batch]));

  const outlooks = new Map<number, Outlook>();
  const lastIdByScope = new MaxByScope();
  const [overdue, guessed] = [new MaxByScope(), new MaxByScope()];
  const running = state.evidence.jobs.filter((job) => job.status === 'running');
  let busySlots = running.length;
  let backlogSec = running.reduce((sum, job) => sum + forecast.endSec(job) - nowSec, 0);

  for (const batch of snapshot.batches) {
    const nearestDependency = batchesById.get(lastIdByScope.maxIn(batch.scopes));
    const wait =
      verdictWait(batch, state, ready) ?? jobWait(batch, plans.get(batch), nearestDependency, state);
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
      for (const covers of layout.jobsFor(batch.scopes, batch)) {
        busySlots++;
        backlogSec += layout.estimateSec(covers, batch) / maxChangesPerBuild;
      }
    }
    if ('batch' in wait) wait.batch = originalId(wait.batch);
    // What is unknown about a batch is also unknown about those that wait for it, unless they overtake it.
    const waitsInOrder = !landing.has(batch) && !plans.get(batch)?.overtakingPaths.length;
    const ownJobs = landing.has(batch) || outOfLine ? [] : state.evidence.runningFor(batch);
    const isOverdue =
      ownJobs.some((job) => hasOutrunEstimate(job, state)) ||
      (waitsInOrder && overdue.hasAnyIn(batch.scopes));
    const ownIsGuess = batch.estimateIsGuess && !landing.has(batch) && !state.evidence.isVouchedFor(batch);
    const isGuess = ownIsGuess || (waitsInOrder && guessed.hasAnyIn(batch.scopes));
    if (isOverdue && !outOfLine) overdue.record(batch.scopes, batch.id);
    if (isGuess && !outOfLine) guessed.record(batch.scopes, batch.id);

    const hasFailed =
      wait.on === 'target-check' || (wait.on === 'dependency' && ['failed', 'conflict'].includes(wait.own));
    const hasNoExpectedTime =
      outOfLine || hasFailed || isOverdue || ((paused || batch.frozen) && !batch.landing);
    outlooks.set(
      originalId(batch.id),
      hasNoExpectedTime ? { wait } : { wait, landsInSec, ...(isGuess && { isGuess }) },
    );
  }
  return outlooks;
}

/** A second's grace keeps the start-up of a very short job from counting. */
const hasOutrunEstimate = ({ record, covers, last }: JobInLine, { snapshot, layout }: QueueState): boolean =>
  snapshot.nowSec > record.startedSec + layout.estimateSec(covers, last) + 1;

/** Returns the wait of a batch whose path has come true and has a result, or undefined for any other batch. */
function verdictWait(batch: Batch, { blame, snapshot }: QueueState, ready: Set<Batch>): Wait | undefined {
  if (batch.landing) return { on: 'landing' };
  if (ready.has(batch)) return { on: snapshot.paused ? 'resume' : 'runway' };
  if (blame.needsTargetCheck.has(batch.id)) return { on: 'target-check' };
  const cause = blame.setAside.get(batch.id);
  if (cause?.until === 'control') return { on: 'target-check' };
  if (cause?.until === 'second-try') return { on: 'second-try', job: cause.secondTry?.record.id };
  if (cause?.until === 'green') return { on: 'red-target', job: cause.failure.record.id };
  if (cause?.until === 'push') return { on: 'other-push' };
  if (!blame.removed.has(batch.id)) return undefined;
  const job = blame.reject.find((entry) => entry.batch === batch.id)?.job;
  return job === undefined ? undefined : { on: 'job', job };
}

/** Returns the wait of a batch that still needs a slot, the end of a job, or the verdict on a dependency. */
function jobWait(
  batch: Batch,
  plan: BatchPlan | undefined,
  nearestDependency: Batch | undefined,
  { evidence, graph, snapshot }: QueueState,
): Wait {
  const decidedBy = plan && isBuilt(plan.likeliest) ? plan.likeliest.jobs : undefined;
  const jobs = decidedBy ?? evidence.containing(batch).filter((job) => job.vouchesFor(batch));
  // The newest job belongs to the build that lists the others too.
  const open = jobs.filter(({ status }) => status === 'running').map(({ record }) => record.id);
  if (open.length > 0) return { on: 'job', job: Math.max(...open) };

  const untrusted = plan && !decidedBy ? untrustedBeneath(plan.likeliest.batches) : undefined;
  if (untrusted) return { on: 'untrusted', batch: untrusted.id };
  if (nearestDependency) {
    const shared = sharedScope(batch.scopes, nearestDependency.scopes) ?? EVERY_SCOPE;
    const { scope = EVERY_SCOPE, name: job } = snapshot.rules
      ? specOf(shared)
      : { scope: shared, name: undefined };
    const onDependency = { on: 'dependency', batch: nearestDependency.id, scope, job } as const;
    if (decidedBy) return { ...onDependency, own: ownResult(batch, decidedBy) };
    const cannotBeBuiltYet = !plan && (batch.requires.length > 0 || !graph.isWithinDepth(batch));
    if (cannotBeBuiltYet) return { ...onDependency, own: 'unbuilt' };
  }
  if (!decidedBy)
    return { on: 'slot', try: snapshot.tries?.findLast((each) => each.jobs?.some(holdsSlot))?.id };
  return { on: snapshot.paused ? 'resume' : 'runway' };
}

function ownResult(batch: Batch, finishedJobs: readonly JobInLine[]): OwnResult {
  const unsuccessful = finishedJobs.find((job) => job.unsuccessful);
  if (!unsuccessful) return 'passed';
  if (unsuccessful.status === 'failed') return 'failed';
  // If the conflict was in an earlier batch of the path, this batch was never applied.
  return unsuccessful.last === batch ? 'conflict' : 'unbuilt';
}
