import {
  ALL_SCOPES,
  type Batch,
  type Content,
  coveredBy,
  coversAll,
  greenAfterCheck,
  holdsAll,
  type Job,
  type JobRule,
  type Move,
  PASS_RATE_AFTER_FAILED_TRY,
  plan,
  type Scopes,
  type Snapshot,
  specOf,
  type Standing,
  type Start,
  withScopes,
} from '@landq/planner';
import { EarlyBuilds, type LiveJob } from './landq-early';
import { Estimates } from './landq-estimates';
import { firstAttempt, TestKeeper } from './landq-tests';
import type { Policy, QueuedChange, SimulationControls } from './simulation';

const JOB_FOR_EACH_SCOPE: JobRule[] = [{ name: 'test', reads: 'each-scope' }];

/** Keeps the state that a live queue keeps, learns as it does, and applies the real planner's decisions. */
export class LandqPolicy implements Policy {
  private readonly inFlight = new Map<number, { entry: QueuedChange; batch: Batch }>();
  private readonly jobs = new Map<number, LiveJob>();
  private readonly rules?: readonly JobRule[];
  private readonly tests: TestKeeper;
  private readonly estimates: Estimates;
  private readonly early: EarlyBuilds;
  /** A trace has no direct pushes, so only a flake on the bare target changes this. */
  private green = ALL_SCOPES;
  /** A move's version is its place in this list, counted from 1. */
  private readonly moves: Move[] = [];
  private lastJob = 0;
  /** How far each change's estimate was from the length of its first passed job, as a share of that length. */
  readonly errors = new Map<number, number>();

  constructor(private readonly simulation: SimulationControls) {
    this.rules = simulation.rules ?? (simulation.hasJobs ? JOB_FOR_EACH_SCOPE : undefined);
    this.tests = new TestKeeper(simulation);
    this.estimates = new Estimates(simulation.hasJobs);
    this.early = new EarlyBuilds(simulation, this.rules, (entry, covers) =>
      this.newJob([entry], { batches: [entry.number], vouches: 1, covers }, 'open'),
    );
  }

  push(entry: QueuedChange): void {
    this.early.add(entry);
  }

  arrive(entry: QueuedChange): void {
    const { number: id, scopes, listed, atSec: arrivedSec, priority = 0 } = entry;
    const early = this.early.takeOver(entry);
    for (const live of early.jobs) this.jobs.set(live.job.id, live);
    // Batches and jobs are written as plain literals, because V8 reads objects that were made by spreading
    // several times more slowly.
    const batch = {
      id,
      scopes,
      listed,
      priority,
      arrivedSec,
      estimateSec: this.estimateSec(entry),
      passRate: early.hasFailed ? PASS_RATE_AFTER_FAILED_TRY : this.estimates.passRate(scopes),
      requires: [],
      landing: false,
      alone: false,
    };
    this.inFlight.set(id, { entry, batch });
  }

  decide(): void {
    this.learnFromEndedJobs();
    this.early.stopFailed();
    // A finished landing or a stopped job causes another plan. Here they take no time, so it follows at once.
    for (let again = true; again;) {
      const { advance, land, reject, accuse, cancel, start, startTries, release, retire, replanAtSec } = plan(
        this.snapshot(),
      );
      for (const { batch, place } of advance) this.find(batch).batch.place = place;
      for (const id of accuse) Object.assign(this.jobs.get(id)?.job ?? {}, { standing: 'accused' });
      for (const build of start) this.start(build);
      for (const id of startTries) this.early.start(id);
      for (const id of release) this.run(this.findJob(id));
      for (const id of [...cancel, ...retire]) {
        if (!this.jobs.has(id)) this.early.interrupt(this.findJob(id));
        const simulated = this.jobs.get(id)?.attempts?.simulated;
        if (simulated) this.simulation.cancel(simulated);
        this.jobs.delete(id);
      }
      for (const { batch } of reject) this.simulation.reject(this.conclude(batch, false));
      for (const batch of land) this.land(batch);
      if (land.length > 0) this.countLandedFlakes();
      this.simulation.wakeSec = replanAtSec;
      again = land.length + cancel.length + startTries.length > 0;
    }
  }

  private land(batch: number): void {
    const entry = this.conclude(batch, true);
    this.simulation.land(entry);
    const covered = coveredBy(this.rules, entry.scopes);
    const onGreen = holdsAll(this.green, covered);
    this.moves.push({ version: this.moves.length + 1, batch, scopes: entry.scopes, onGreen });
    this.green = withScopes(this.green, covered);
  }

  private estimateSec({ estimateSec, scopes }: QueuedChange): number {
    return estimateSec ?? this.estimates.buildSec(scopes);
  }

  /** A job's flakes count once all of its batches have landed. */
  private countLandedFlakes(): void {
    const hasLanded = (id: number): boolean => this.moves.some(({ batch }) => batch === id);
    for (const { attempts, job } of this.jobs.values())
      if (attempts?.flakes.length && job.batches.every(hasLanded)) this.tests.countFlakes(attempts);
  }

  private learnFromEndedJobs(): void {
    const { nowSec, hasReports } = this.simulation;
    for (const { attempts, job } of [...this.jobs.values(), ...this.early.jobs]) {
      if (!attempts || job.status !== 'running') continue;
      const { simulated } = attempts;
      if (simulated.status === 'running' || simulated.status === 'cancelled') continue;
      job.status = hasReports ? this.tests.judge(attempts) : simulated.status;

      if (attempts.simulated !== simulated) job.startedSec = nowSec;
      if (job.status === 'running') continue;
      job.endedSec = nowSec;
      if (job.batches.length === 0) this.green = greenAfterCheck(this.green, job, []);
      if (job.status === 'passed') this.noteError(job);
      if (job.status === 'passed' && job.batches.length === 0) this.tests.countFlakes(attempts);
      this.estimates.learnFromJob(job);
      if (!this.rules)
        for (const { entry, batch } of this.inFlight.values()) batch.estimateSec = this.estimateSec(entry);
    }
  }

  private noteError({ batches, covers: [key = ''], startedSec, endedSec }: Job): void {
    const sec = endedSec - startedSec;
    const head = this.inFlight.get(batches.at(-1) ?? 0)?.batch;
    if (!head || sec === 0 || this.errors.has(head.id)) return;
    const expectedSec = this.rules ? this.estimates.jobHistory.estimate(key).sec : head.estimateSec;
    this.errors.set(head.id, Math.abs(expectedSec - sec) / sec);
  }

  private start({ batches: path, standing, jobs }: Start): void {
    const entries = path.map((id) => this.find(id).entry);
    for (const content of jobs) {
      const live = this.newJob(entries, content, standing);
      this.jobs.set(live.job.id, live);
      if (content.hasSlot) this.run(live);
    }
  }

  private newJob(
    entries: QueuedChange[],
    { batches, vouches, covers }: Content,
    standing: Standing,
  ): LiveJob {
    const head = entries.at(-1) ?? this.changeCheckedBy(covers);
    const scope = this.simulation.rules ? covers[0] : this.rules && specOf(covers[0] ?? '').scope;
    return {
      order: { entries, head, scope },
      job: {
        id: ++this.lastJob,
        batches,
        vouches,
        covers,
        baseVersion: this.moves.length,
        startedSec: this.simulation.nowSec,
        status: 'waiting',
        standing,
        endedSec: Infinity,
      },
    };
  }

  private findJob(id: number): LiveJob {
    const live = this.jobs.get(id) ?? this.early.jobs.find(({ job }) => job.id === id);
    if (!live) throw new Error(`The planner named job ${id}, which it was not shown`);
    return live;
  }

  private run(live: LiveJob): void {
    live.job.startedSec = this.simulation.nowSec;
    live.attempts = firstAttempt(this.simulation.start(live.order));
    live.job.status = 'running';
  }

  /** The change whose failure a job on the bare target is for. That job takes as long as the change's own. */
  private changeCheckedBy(covers: Scopes): QueuedChange {
    const failures = [...this.jobs.values()].filter(
      ({ job }) => job.status === 'failed' && job.batches.length > 0 && coversAll(job.covers, covers),
    );
    const failure = failures.findLast(({ job }) => coversAll(covers, job.covers)) ?? failures.at(-1);
    if (!failure)
      throw new Error(`The planner checks the target in ${covers.join()}, where nothing has failed`);
    return failure.order.head;
  }

  private snapshot(): Snapshot {
    const { nowSec, budget, maxChangesPerBuild } = this.simulation;
    const jobs = Array.from(this.jobs.values(), ({ job }) => job).sort((a, b) => a.id - b.id);
    for (const job of jobs) if (job.status === 'waiting') job.startedSec = nowSec;
    const version = this.moves.length;
    const moves = this.moves.slice(jobs[0]?.baseVersion ?? version);
    return {
      nowSec,
      budget,
      maxChangesPerBuild,
      rules: this.rules,
      history: this.estimates.jobHistory,
      paused: false,
      target: { version, moves, green: this.green },
      batches: Array.from(this.inFlight.values(), ({ batch }) => batch),
      jobs,
      tries: this.early.tries,
    };
  }

  private conclude(id: number, passed: boolean): QueuedChange {
    const { entry } = this.find(id);
    this.inFlight.delete(id);
    this.estimates.learnFromVerdict(entry.scopes, passed);
    return entry;
  }

  private find(id: number): { entry: QueuedChange; batch: Batch } {
    const found = this.inFlight.get(id);
    if (!found) throw new Error(`The planner named batch ${id}, which is not in flight`);
    return found;
  }
}
