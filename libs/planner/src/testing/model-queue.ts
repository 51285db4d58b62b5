import { holdsSlot } from '../lists';
import { coveredBy, scopesReadBy, specOf } from '../matrix';
import { plan } from '../plan';
import { holdsAll, NO_SCOPES, withoutScopes, withScopes } from '../scopes';
import type { Batch, Job, Decisions, Move, Snapshot, Start, Try } from '../snapshot';
import { greenAfterCheck } from '../verdicts/green';
import { afterAcceptedPush, afterRefusal } from '../verdicts/refusals';
import { repeatAfter, type Repeats } from '../verdicts/repeats';
import {
  type Edit,
  gateAdmits,
  gateAdmitsJobs,
  holds,
  isBroken,
  type ModelRule,
  type TestedTree,
  type Tree,
} from './tree';

export type ModelBatch = Batch & Edit;
export type ModelJob = Job &
  TestedTree & { repeats: Repeats; /** All the batches of its build. */ path: readonly number[] };

/** A push that has been refused this often is not repeated while anything else can happen. */
const MAX_REFUSALS = 12;

/** A queue for tests. As in the real workers, each event causes one plan, and landings and stops take time. */
export class ModelQueue {
  nowSec = 0;
  paused = false;
  green = NO_SCOPES;
  retries = 0;
  /** The config's `jobs`, and the names of all scopes. Those are `['*']` if they cannot be listed. */
  matrix?: { rules: ModelRule[]; listed: string[] };
  tries: Try[] = [];
  batches: ModelBatch[] = [];
  jobs: ModelJob[] = [];
  tip: Tree = [];
  landing: ModelBatch[] = [];
  readonly rejected: number[] = [];
  /** Every job ever started. */
  readonly started: ModelJob[] = [];
  /** This is called with the decisions of each plan before they are applied. */
  audit: (decisions: Decisions) => void = () => undefined;
  private readonly moves: Move[] = [];
  private allowPriority = -Infinity;
  private submitted = 0;
  private lastJob = 0;
  private lastTry = 0;

  constructor(
    readonly budget = 4,
    readonly maxChangesPerBuild = 1,
  ) {}

  get running(): ModelJob[] {
    return this.jobs.filter((job) => job.status === 'running');
  }

  get landed(): number[] {
    return this.tip.map((edit) => edit.id).filter((id) => id > 0);
  }

  snapshot(): Snapshot {
    const { nowSec, budget, maxChangesPerBuild, paused, batches, jobs, tries, green } = this;
    for (const job of jobs) if (job.status === 'waiting') job.startedSec = nowSec;
    const version = this.moves.length;
    const moves = this.moves.slice(Math.min(version, ...jobs.map((job) => job.baseVersion)));
    return {
      nowSec,
      budget,
      maxChangesPerBuild,
      rules: this.matrix?.rules,
      paused,
      batches,
      jobs,
      tries,
      target: { version, moves, green },
    };
  }

  submit(fields: Partial<ModelBatch> = {}): number {
    const id = ++this.submitted;
    const usual = { scopes: ['*'], priority: 0, estimateSec: 600, passRate: 0.92, requires: [] };
    const listed = this.matrix?.listed.filter((scope) => scope !== '*');
    this.batches.push({
      ...usual,
      listed,
      landing: false,
      alone: false,
      ...fields,
      id,
      arrivedSec: this.nowSec,
    });
    this.replan();
    return id;
  }

  cancel(id: number): void {
    this.drop(id);
    this.replan();
  }

  pause(paused = true): void {
    this.paused = paused;
    this.replan();
  }

  /** Holds the batches in flight that are below `allowPriority`. With `-Infinity` it ends the freeze. */
  freeze(allowPriority: number): void {
    this.allowPriority = allowPriority;
    this.replan();
  }

  push(fields: Omit<Edit, 'id'>): number {
    const id = -1 - this.tip.length;
    this.tip = [...this.tip, { ...fields, id }];
    this.moves.push({ version: this.moves.length + 1, scopes: fields.scopes });
    this.green = withoutScopes(this.green, coveredBy(this.matrix?.rules, fields.scopes));
    this.replan();
    return id;
  }

  submitTry(): void {
    this.tries.push({ id: ++this.lastTry });
    this.replan();
  }

  /** Ends the job of a try. If it was stopped, it waits for a slot again. */
  endTry(ended: Try): void {
    if (ended.jobs?.[0]?.status === 'stopping') ended.jobs = [{ id: ++this.lastJob, status: 'waiting' }];
    else this.tries = this.tries.filter((other) => other !== ended);
    this.replan();
  }

  /** Ends a running job with the result that its tree really has, unless `forced` gives another. */
  finish(job: ModelJob, forced?: 'passed' | 'failed' | 'no-verdict'): void {
    const { tree, tests, path: batches } = job;
    // Time passes, so that no job seems to have begun after a failure that came later.
    job.endedSec = this.nowSec += 0.001;
    job.conflictBatch = tree.find(
      (edit, index) => batches.includes(edit.id) && holds(tree.slice(0, index), edit.conflictsWith),
    )?.id;
    if (job.conflictBatch) job.batches = batches;
    const hangs = tree.some((edit) => edit.hangs && job.batches.includes(edit.id));
    const result = forced ?? (hangs ? 'no-verdict' : isBroken(tree, tests) ? 'failed' : 'passed');
    job.status = job.conflictBatch ? 'conflict' : result === 'passed' ? 'passed' : 'failed';

    const repeats =
      job.status === 'failed' &&
      repeatAfter(result === 'no-verdict' ? result : 'failure', job.repeats, this.retries);
    if (repeats) {
      this.jobs = this.jobs.filter((other) => other !== job);
      this.add({ ...job, repeats, status: 'running' });
    } else if (batches.length === 0) {
      this.green = greenAfterCheck(this.green, job, this.moves.slice(job.baseVersion), this.matrix?.rules);
    }
    this.replan();
  }

  /** Removes a cancelled job that has now stopped, or a running job that was lost. */
  removeJob(job: ModelJob): void {
    this.jobs = this.jobs.filter((other) => other !== job);
    this.replan();
  }

  /** Pushes the open landing, or hands it back if the target has moved under it or the remote refuses. */
  settleLanding(refusesAll = false): void {
    const push = this.landing.splice(0);
    const refused = refusesAll || push.some(({ isUnwelcome }) => isUnwelcome);
    for (const batch of push) {
      Object.assign(batch, { landing: false, alone: batch.alone || refused });
      if (refused && push.length === 1) batch.refusals = afterRefusal(batch.refusals);
    }
    if (!this.admits(push)) {
      const held = (job: Job): boolean => push.some(({ id }) => job.batches.includes(id));
      this.jobs = this.jobs.filter((job) => !held(job) || /waiting|running|stopping/.test(job.status));
    } else if (!refused) {
      this.tip = [...this.tip, ...push];
      this.batches = this.batches.filter((batch) => !push.includes(batch));
      for (const batch of this.batches) {
        batch.requires = batch.requires.filter((id) => !holds(push, id));
        if (batch.refusals?.inARow) batch.refusals = afterAcceptedPush(push.map(({ refusals }) => refusals));
      }
      for (const { id, scopes } of push) {
        const covered = coveredBy(this.matrix?.rules, scopes);
        this.moves.push({
          version: this.moves.length + 1,
          batch: id,
          scopes,
          onGreen: holdsAll(this.green, covered),
        });
        this.green = withScopes(this.green, covered);
      }
    }
    this.replan();
  }

  admits(push: Tree, jobs = this.jobs): boolean {
    const { matrix } = this;
    const passesGate = (tip: Tree, edits: Tree): boolean =>
      matrix ? gateAdmitsJobs(tip, edits, jobs, matrix) : gateAdmits(tip, edits, jobs);
    if (!passesGate(this.tip, push)) return false;
    return (
      this.maxChangesPerBuild > 1 ||
      push.every((edit, index) => passesGate([...this.tip, ...push.slice(0, index)], [edit]))
    );
  }

  /**
   * Ends every landing, job and try, oldest first, until the queue is idle or only repeats a push that the remote
   * keeps refusing. It causes no other event.
   */
  drain(): void {
    for (let step = 0, wasStuck = false; step < 4000; step++) {
      const job = this.jobs.find(({ status }) => status === 'running' || status === 'stopping');
      const building = this.tries.find((each) => each.jobs?.some(holdsSlot));
      const isStuck = this.landing.some(({ refusals }) => (refusals?.inARow ?? 0) > MAX_REFUSALS);
      if (this.landing.length > 0 && !isStuck) this.settleLanding();
      else if (job?.status === 'running') this.finish(job);
      else if (job) this.removeJob(job);
      else if (building) this.endTry(building);
      else if (isStuck && !wasStuck) this.settleLanding();
      else return;
      wasStuck = isStuck && !job && !building;
    }
    throw new Error('The queue never came to rest');
  }

  batch(id: number): ModelBatch {
    const batch = this.batches.find((other) => other.id === id);
    if (!batch) throw new Error(`Batch ${id} is not in flight`);
    return batch;
  }

  replan(): void {
    for (const batch of this.batches)
      batch.frozen =
        batch.priority < this.allowPriority || batch.requires.some((id) => this.batch(id).frozen);
    const decisions = plan(this.snapshot());
    for (const { batch, place } of decisions.advance) this.batch(batch).place = place;
    this.audit(decisions);
    for (const { batch } of decisions.reject) {
      this.rejected.push(batch);
      this.drop(batch);
    }
    for (const job of this.jobs) if (decisions.accuse.includes(job.id)) job.standing = 'accused';
    for (const id of decisions.land) this.landing.push(Object.assign(this.batch(id), { landing: true }));
    const cancelled = this.jobs.filter(
      ({ id, status }) => status === 'waiting' && decisions.cancel.includes(id),
    );
    this.jobs = this.jobs.filter((job) => !decisions.retire.includes(job.id) && !cancelled.includes(job));
    for (const job of [...this.jobs, ...this.tries.flatMap((each) => each.jobs ?? [])]) {
      if (decisions.cancel.includes(job.id)) job.status = 'stopping';
      if (decisions.release.includes(job.id)) job.status = 'running';
    }
    for (const build of decisions.start) this.start(build);
    for (const each of this.tries)
      if (decisions.startTries.includes(each.id)) each.jobs = [{ id: ++this.lastJob, status: 'waiting' }];
    // The end of a waiting job is an event, and so is the making of a try's candidate.
    if (cancelled.length + decisions.startTries.length > 0) this.replan();
  }

  private start({ batches: path, vouches, standing, jobs }: Start): void {
    for (const { hasSlot, ...content } of jobs) {
      const spec = this.matrix && specOf(content.covers[0] ?? '');
      const rule = this.matrix?.rules.find(({ name }) => name === spec?.name);
      this.add({
        ...content,
        standing,
        path,
        spec,
        repeats: {},
        baseVersion: this.moves.length,
        status: hasSlot ? 'running' : 'waiting',
        tests: rule && spec ? scopesReadBy(rule, spec) : content.covers,
        tree: [...this.tip, ...path.flatMap((id) => this.batches.find((batch) => batch.id === id) ?? [])],
        vouched: path.slice(path.length - vouches),
      });
    }
  }

  private add(fields: Omit<ModelJob, 'id' | 'startedSec' | 'endedSec'>): void {
    const job: ModelJob = { ...fields, startedSec: this.nowSec, endedSec: Infinity, id: ++this.lastJob };
    this.jobs.push(job);
    this.started.push(job);
  }

  private drop(id: number): void {
    this.batches = this.batches.filter((batch) => batch.id !== id);
    for (const batch of this.batches) if (batch.requires.includes(id)) this.drop(batch.id);
  }
}
