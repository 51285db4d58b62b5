import { holdsSlot, isFailure, jobLabel, requestId } from '@landq/contracts';
import { EVERY_SCOPE, type Wait } from '@landq/planner';
import { isOpen, jobNameOf } from '@landq/runs';
import type { BuildRow, JobRow, RequestRow } from '@landq/storage';
import { isBare } from './jobs';
import { describeEnd, type Freeze, freezeHolding } from './holds/freezes';
import type { Holds } from './holds/load';
import { lastFreezeHolding } from './holds/thaw';
import { awaitedBy, outlookFor, type QueueOutlook } from './queue-outlook';

const ENDING = 'Waiting for its final status to be recorded.';

const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim().replace(/\.$/, '');

function pausedSentence({ pauses }: Holds): string {
  const causes = pauses.map(({ kind, owner, reason }) => {
    if (!reason) return `by ${owner}`;
    return `for: ${oneLine(reason)}${kind === 'pause' ? ` (by ${owner})` : ''}`;
  });
  return `Waiting for the queue to be resumed, which was paused ${causes.join('; and ')}.`;
}

function freezeSentence(holds: Holds, freeze: Freeze, priority: number): string {
  const last = lastFreezeHolding(holds, priority) ?? freeze;
  const reasons = [...new Set([freeze, last].map(({ reason }) => oneLine(reason ?? '')))].join(', and then ');
  const needed = Math.max(...holds.freezes.map(({ allowPriority }) => allowPriority ?? Infinity));
  const exception = Number.isFinite(needed) ? ` Only priority ${needed} or more lands.` : '';
  return `Waiting for a freeze to end: ${reasons}. It lasts ${describeEnd(last)}.${exception}`;
}

const labelOf = (job: JobRow): string => jobLabel(jobNameOf(job));

/** Says how far a build's jobs have come. A job that is no longer live has passed, or the build would have ended. */
function progressOf({ jobs }: QueueOutlook, build: BuildRow): string {
  const open = build.jobs.flatMap((n) => jobs.get(n) ?? []).filter(isOpen);
  const running = open.filter(({ status }) => status === 'running').map(labelOf);
  const more = running.length > 3 ? ` and ${running.length - 3} more` : '';
  const now = running.length > 0 ? `; running ${running.slice(0, 3).join(', ')}${more}` : '';
  if (build.endedAt !== null || build.jobs.length === 1) return now.replace(';', ':');
  return `: ${build.jobs.length - open.length} of ${build.jobs.length} jobs have passed${now}`;
}

function buildSentence(outlook: QueueOutlook, n: number): string {
  const { state } = outlook;
  const { job, build: row } = awaitedBy(outlook, n);
  if (!job || !row) return ENDING;
  const { n: build, batches: path } = row;
  if (job.status === 'running' && job.detail)
    return `Waiting for build ${build}, ${job.name ? `whose job ${labelOf(job)}` : 'which'} is ${oneLine(job.detail)}.`;
  const progress = job.name ? progressOf(outlook, row) : '';
  const name = (batch: number): string => requestId(state.name, batch);
  const head = path.at(-1) ?? n;
  if (head !== n) return `Waiting for build ${build}, which it shares with ${name(head)}${progress}.`;
  const beneath = path.slice(0, -1).map(name);
  const named =
    beneath.length > 3 ? `${beneath.at(-1)} and ${beneath.length - 1} others` : beneath.join(', ');
  return `Waiting for build ${build}, on top of ${named || 'the target'}${progress}.`;
}

const noVerdictSentence = (note: string): string =>
  `Waiting for CI to give a verdict: ${oneLine(note)}, so landq is trying again.`;

function slotSentence({ budget, slotsInUse }: QueueOutlook): string {
  if (slotsInUse < budget) return 'Waiting for its build to be planned.';
  return `Waiting for ${budget === 1 ? "the queue's only build slot" : `one of the queue's ${budget} build slots`}.`;
}

function dependencySentence(
  queue: string,
  { batch, scope, job, own }: Extract<Wait, { on: 'dependency' }>,
): string {
  const wide = job ? `the job ${job} reads both` : 'both affect every scope';
  const shared = scope === EVERY_SCOPE ? wide : `both affect ${scope}`;
  const result = {
    passed: 'Its build passed; waiting',
    failed: 'Its build failed; waiting',
    conflict: 'It does not apply as guessed; waiting',
    unbuilt: 'Waiting',
  };
  return `${result[own]} to learn whether ${requestId(queue, batch)} lands, since ${shared}.`;
}

function setback({ jobs }: QueueOutlook, n: number): string {
  const own = [...jobs.values()].filter(({ batches }) => batches.at(-1) === n);
  const silent = own.find(({ status }) => status === 'lost' || status === 'cancelled');
  const job = silent ?? own.find(({ status }) => isFailure(status));
  const what = job?.name ? `Its job ${labelOf(job)}` : 'Its build';
  return silent
    ? `${what} gave no verdict (${oneLine(silent.detail ?? 'CI cancelled it')})`
    : `${what} failed`;
}

/** Puts one of the planner's reasons into words. */
function plannerSentence(outlook: QueueOutlook, n: number, wait: Wait): string {
  const { state, refusals, nextToLand = n } = outlook;
  switch (wait.on) {
    case 'resume':
      return pausedSentence(outlook.holds);
    case 'landing':
    case 'runway': {
      const refusal = refusals.get(nextToLand);
      if (refusal !== undefined) {
        const whose = nextToLand === n ? 'its push' : `the push of ${requestId(state.name, nextToLand)}`;
        return `Waiting for the remote to accept ${whose}, which it refused: "${oneLine(refusal)}".`;
      }
      return wait.on === 'landing' || state.openLanding === null
        ? 'Waiting for its push to the target.'
        : 'Waiting for the push ahead of it.';
    }
    case 'other-push': {
      const refusal = refusals.get(n);
      return refusal === undefined
        ? 'Waiting for the remote to accept the request that it was written on top of.'
        : `Waiting for the remote to accept another change before its push, which it refused: "${oneLine(refusal)}".`;
    }
    case 'slot':
      return wait.try ? `Waiting for try ${wait.try} to give back its build slot.` : slotSentence(outlook);
    case 'job':
      return buildSentence(outlook, n);
    case 'dependency':
      return dependencySentence(state.name, wait);
    case 'untrusted':
      return `Waiting to learn whether ${requestId(state.name, wait.batch)} lands, since a build on top of a fork's code gets no secrets.`;
    case 'target-check':
      return [...outlook.jobs.values()].some((job) => isBare(job) && holdsSlot(job.status))
        ? `${setback(outlook, n)}; waiting for a build of the bare target, to learn whose fault that is.`
        : `${setback(outlook, n)}; waiting for another build to pass, which would show that CI works.`;
    case 'second-try':
      return `${setback(outlook, n)}, and CI has worked since; waiting for ${wait.job ? `build ${outlook.jobs.get(wait.job)?.build},` : 'a slot for'} its second try.`;
    case 'red-target': {
      // With outside CI the cause may be its set-up, such as a check that never starts. An exit code tells little.
      const job = outlook.jobs.get(wait.job);
      const { build, ref, detail, status = 'failed' } = job ?? {};
      if (!isFailure(status))
        return noVerdictSentence(`build ${build} gave none (${detail ?? 'CI cancelled it'})`);
      const cause = detail && (ref || !/^exit \d+$/.test(detail)) ? ` (${oneLine(detail)})` : '';
      const red = `Waiting for a fix to the target, which is red: it failed ${job?.name ? `the job ${labelOf(job)} of ` : ''}build ${build} by itself${cause}`;
      const said = outlook.firstFailures.get(wait.job);
      if (said === undefined) return `${red}.`;
      const quoted = said.trim() ? `, ending with "${oneLine(said)}"` : '';
      return `${red}${quoted}; it has never passed in this queue, so the config may be the cause, which \`landq doctor --build\` would show.`;
    }
  }
}

const faultSentence = (fault: string): string => `Waiting for a fault to pass: ${oneLine(fault)}.`;

/**
 * The one sentence on what a request in flight waits for. The reasons are tried in order, and the first that
 * applies is given: those outside the planner come first, since they hold a request whatever is planned.
 */
export function waitingOn(request: RequestRow, outlook?: QueueOutlook): string {
  const wait = outlook && outlookFor(outlook, request)?.wait;
  const needsForge = request.hold || (outlook && awaitedBy(outlook, request.n).job?.ref);

  if (request.ending) return ENDING;
  if (outlook?.fault) return faultSentence(outlook.fault);
  if (outlook?.forgeFault && needsForge) return faultSentence(outlook.forgeFault);
  if (request.hold) return `Waiting for ${oneLine(request.hold)}.`;
  if (request.heldBy) {
    return `Waiting for ${requestId(request.queue, request.heldBy)}, which it was written on top of, to enter the line.`;
  }
  // If a dead letter paused the queue, its message may be the one that this request needs.
  if (outlook?.holds.pauses.some(({ kind }) => !wait || kind === 'dead-letter'))
    return pausedSentence(outlook.holds);
  const freeze = freezeHolding(outlook?.holds.freezes ?? [], request.priority);
  if (outlook && freeze && request.status !== 'landing')
    return freezeSentence(outlook.holds, freeze, request.priority);
  if (outlook?.state.noVerdictNote && (wait?.on === 'job' || wait?.on === 'slot'))
    return noVerdictSentence(outlook.state.noVerdictNote);
  if (outlook && wait) return plannerSentence(outlook, request.n, wait);
  return request.status === 'accepted' ? 'Waiting to be fetched and given its place in the line.' : ENDING;
}
