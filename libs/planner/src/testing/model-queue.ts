import { plan } from '../plan';
import { holdsAll, NO_SCOPES, withoutScopes, withScopes } from '../scopes';
import type { Batch, Build, Decisions, Move, Snapshot, Start, Try } from '../snapshot';
import { greenAfterCheck } from '../verdicts/green';
import { afterAcceptedPush, afterRefusal } from '../verdicts/refusals';
import { repeatAfter, type Repeats } from '../verdicts/repeats';
import { type Edit, gateAdmits, holds, isBroken, type TestedTree, type Tree } from './tree';

export type ModelBatch = Batch & Edit;
export type ModelBuild = Build & TestedTree & { repeats: Repeats };

/** A push that has been refused this often is not repeated while anything else can happen. */
const MAX_REFUSALS = 12;

/** A queue for tests. As in the real workers, each event causes one plan, and landings and stops take time. */
export class ModelQueue {
  nowSec = 0;
  paused = false;
  green = NO_SCOPES;
  retries = 0;
  tries: Try[] = [];
  batches: ModelBatch[] = [];
  builds: ModelBuild[] = [];
  tip: Tree = [];
  landing: ModelBatch[] = [];
  readonly rejected: number[] = [];
  /** Every build ever started. */
  readonly started: ModelBuild[] = [];
  /** This is called with the decisions of each plan before they are applied. */
  audit: (decisions: Decisions) => void = () => undefined;
  private readonly moves: Move[] = [];
  private allowPriority = -Infinity;
  private submitted = 0;
  private lastBuild = 0;
  private lastTry = 0;

  constructor(
    readonly budget = 4,
    readonly maxChangesPerBuild = 1,
  ) {}

  get running(): ModelBuild[] {
    return this.builds.filter((build) => build.status === 'running');
  }

  get landed(): number[] {
    return this.tip.map((edit) => edit.id).filter((id) => id > 0);
  }

  snapshot(): Snapshot {
    const { nowSec, budget, maxChangesPerBuild, paused, batches, builds, tries, green } = this;
    const version = this.moves.length;
    const moves = this.moves.slice(Math.min(version, ...builds.map((build) => build.baseVersion)));
    return {
      nowSec,
      budget,
      maxChangesPerBuild,
      paused,
      batches,
      builds,
      tries,
      target: { version, moves, green },
    };
  }

  submit(fields: Partial<ModelBatch> = {}): number {
    const id = ++this.submitted;
    const usual = { scopes: ['*'], priority: 0, estimateSec: 600, passRate: 0.92, requires: [] };
    this.batches.push({ ...usual, landing: false, alone: false, ...fields, id, arrivedSec: this.nowSec });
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
    this.green = withoutScopes(this.green, fields.scopes);
    this.replan();
    return id;
  }

  submitTry(): void {
    this.tries.push({ id: ++this.lastTry });
    this.replan();
  }

  /** Ends the build of a try. If it was stopped, the try waits for a slot again. */
  endTry(ended: Try): void {
    if (ended.build?.status === 'stopping') ended.build = undefined;
    else this.tries = this.tries.filter((other) => other !== ended);
    this.replan();
  }

  /** Ends a running build with the result that its tree really has, unless `forced` gives another. */
  finish(build: ModelBuild, forced?: 'passed' | 'failed' | 'no-verdict'): void {
    const { tree, covers, batches } = build;
    // Time passes, so that no build seems to have begun after a failure that came later.
    build.endedSec = this.nowSec += 0.001;
    build.conflictBatch = tree.find(
      (edit, index) => batches.includes(edit.id) && holds(tree.slice(0, index), edit.conflictsWith),
    )?.id;
    const hangs = tree.some((edit) => edit.hangs && batches.includes(edit.id));
    const result = forced ?? (hangs ? 'no-verdict' : isBroken(tree, covers) ? 'failed' : 'passed');
    build.status = build.conflictBatch ? 'conflict' : result === 'passed' ? 'passed' : 'failed';

    const repeats =
      build.status === 'failed' &&
      repeatAfter(result === 'no-verdict' ? result : 'failure', build.repeats, this.retries);
    if (repeats) {
      this.builds = this.builds.filter((other) => other !== build);
      this.add({ ...build, repeats });
    } else if (batches.length === 0) {
      this.green = greenAfterCheck(this.green, build, this.moves.slice(build.baseVersion));
    }
    this.replan();
  }

  /** Removes a cancelled build that has now stopped, or a running build that was lost. */
  removeBuild(build: ModelBuild): void {
    this.builds = this.builds.filter((other) => other !== build);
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
      const held = (build: Build): boolean => push.some(({ id }) => build.batches.includes(id));
      this.builds = this.builds.filter((build) => !held(build) || /running|stopping/.test(build.status));
    } else if (!refused) {
      this.tip = [...this.tip, ...push];
      this.batches = this.batches.filter((batch) => !push.includes(batch));
      for (const batch of this.batches) {
        batch.requires = batch.requires.filter((id) => !holds(push, id));
        if (batch.refusals?.inARow) batch.refusals = afterAcceptedPush(push.map(({ refusals }) => refusals));
      }
      for (const { id, scopes } of push) {
        this.moves.push({
          version: this.moves.length + 1,
          batch: id,
          scopes,
          onGreen: holdsAll(this.green, scopes),
        });
        this.green = withScopes(this.green, scopes);
      }
    }
    this.replan();
  }

  admits(push: Tree, builds = this.builds): boolean {
    if (!gateAdmits(this.tip, push, builds)) return false;
    return (
      this.maxChangesPerBuild > 1 ||
      push.every((edit, index) => gateAdmits([...this.tip, ...push.slice(0, index)], [edit], builds))
    );
  }

  /**
   * Ends every landing, build and try, oldest first, until the queue is idle or only repeats a push that the remote
   * keeps refusing. It causes no other event.
   */
  drain(): void {
    for (let step = 0, wasStuck = false; step < 4000; step++) {
      const build = this.builds.find(({ status }) => status === 'running' || status === 'stopping');
      const building = this.tries.find((each) => each.build);
      const isStuck = this.landing.some(({ refusals }) => (refusals?.inARow ?? 0) > MAX_REFUSALS);
      if (this.landing.length > 0 && !isStuck) this.settleLanding();
      else if (build?.status === 'running') this.finish(build);
      else if (build) this.removeBuild(build);
      else if (building) this.endTry(building);
      else if (isStuck && !wasStuck) this.settleLanding();
      else return;
      wasStuck = isStuck && !build && !building;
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
    for (const build of this.builds) if (decisions.accuse.includes(build.id)) build.standing = 'accused';
    for (const id of decisions.land) this.landing.push(Object.assign(this.batch(id), { landing: true }));
    for (const build of [...this.builds, ...this.tries.flatMap((each) => each.build ?? [])])
      if (decisions.cancel.includes(build.id)) build.status = 'stopping';
    this.builds = this.builds.filter((build) => !decisions.retire.includes(build.id));
    for (const path of decisions.start) this.start(path);
    for (const each of this.tries)
      if (decisions.startTries.includes(each.id)) each.build = { id: ++this.lastBuild, status: 'running' };
  }

  private start(path: Start): void {
    this.add({
      ...path,
      baseVersion: this.moves.length,
      tree: [...this.tip, ...path.batches.map((id) => this.batch(id))],
      vouched: path.batches.slice(path.batches.length - path.vouches),
      repeats: {},
    });
  }

  private add(fields: Omit<ModelBuild, 'id' | 'status' | 'startedSec' | 'endedSec'>): void {
    const times = { startedSec: this.nowSec, endedSec: Infinity };
    const build: ModelBuild = { ...fields, ...times, id: ++this.lastBuild, status: 'running' };
    this.builds.push(build);
    this.started.push(build);
  }

  private drop(id: number): void {
    this.batches = this.batches.filter((batch) => batch.id !== id);
    for (const batch of this.batches) if (batch.requires.includes(id)) this.drop(batch.id);
  }
}
