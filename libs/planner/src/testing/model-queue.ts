import { plan } from '../plan';
import { holdsAll, NO_SCOPES, sharedScope, withoutScopes, withScopes } from '../scopes';
import type { Batch, Build, Decisions, Move, Snapshot } from '../snapshot';
import { meaningOfPass } from '../verdicts/ci-health';
import { type Edit, gateAdmits, holds, isBroken, sameContentIn, type TestedTree, type Tree } from './tree';

export type ModelBatch = Batch & Edit;
export type ModelBuild = Build & TestedTree & { endedSec?: number };

/** A queue for tests. As in the real workers, each event causes one plan, and landings and stops take time. */
export class ModelQueue {
  nowSec = 0;
  paused = false;
  green = NO_SCOPES;
  /** Whether a failure must be confirmed by a later pass, as in a live queue. Otherwise CI is taken to work. */
  doubtsCi = false;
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
  private passedSec = 0;
  private readonly triedAgain = new Set<number | undefined>();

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
    const { nowSec, budget, maxChangesPerBuild, paused, batches, builds, green } = this;
    const version = this.moves.length;
    const moves = this.moves.slice(Math.min(version, ...builds.map((build) => build.baseVersion)));
    return { nowSec, budget, maxChangesPerBuild, paused, batches, builds, target: { version, moves, green } };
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

  /** Ends a running build with the result that its tree really has, unless `status` gives another. */
  finish(build: ModelBuild, status?: 'passed' | 'failed'): void {
    const { tree, covers, batches } = build;
    build.conflictBatch = tree.find(
      (edit, index) => batches.includes(edit.id) && holds(tree.slice(0, index), edit.conflictsWith),
    )?.id;
    const testResult = isBroken(tree, covers) ? 'failed' : 'passed';
    build.status = status ?? (build.conflictBatch ? 'conflict' : testResult);
    if (this.doubtsCi) this.learnAboutCi(build);
    if (build.status === 'passed' && batches.length === 0) {
      this.green = withScopes(
        this.green,
        covers.filter((scope) => sameContentIn(tree, this.tip, scope)),
      );
    }
    this.replan();
  }

  private learnAboutCi(ended: ModelBuild): void {
    // Time passes, so that no build seems to have begun after a failure that came later.
    ended.endedSec = this.nowSec += 0.001;
    if (ended.status === 'failed') ended.unconfirmedSinceSec = this.nowSec;
    const failed = this.builds.filter(({ status, doubted }) => status === 'failed' && !doubted);
    if (ended.status === 'failed' && ended.batches.length === 0) {
      this.green = withoutScopes(this.green, ended.covers);
      for (const build of failed) if (sharedScope(build.covers, ended.covers)) build.accused = false;
    }
    if (ended.status !== 'passed') return;

    const failures = failed.map((build) => ({
      ...build,
      endedSec: build.endedSec ?? 0,
      confirmed: build.unconfirmedSinceSec === undefined,
    }));
    const { discard, doubt, confirm } = meaningOfPass(
      { ...ended, previousPassSec: this.passedSec },
      failures,
    );
    this.passedSec = this.nowSec;
    for (const build of failed.filter(
      ({ id, accused }) => accused && doubt.some((other) => other.id === id),
    )) {
      build.doubted = !this.triedAgain.has(build.batches.at(-1));
      this.triedAgain.add(build.batches.at(-1));
    }
    for (const build of failed)
      if (confirm.some(({ id }) => id === build.id)) build.unconfirmedSinceSec = undefined;
    this.builds = this.builds.filter((build) => !discard.some(({ id }) => id === build.id));
  }

  /** Removes a cancelled build that has now stopped, or a running build that was lost. */
  removeBuild(build: ModelBuild): void {
    this.builds = this.builds.filter((other) => other !== build);
    this.replan();
  }

  /** Pushes the open landing, or hands it back if the target has moved under it or the remote refuses. */
  settleLanding(refused = false): void {
    const push = this.landing.splice(0);
    for (const batch of push) Object.assign(batch, { landing: false, alone: batch.alone || refused });
    if (!this.admits(push)) {
      const held = (build: Build): boolean => push.some(({ id }) => build.batches.includes(id));
      this.builds = this.builds.filter((build) => !held(build) || /running|stopping/.test(build.status));
    } else if (!refused) {
      this.tip = [...this.tip, ...push];
      this.batches = this.batches.filter((batch) => !push.includes(batch));
      for (const batch of this.batches) batch.requires = batch.requires.filter((id) => !holds(push, id));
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

  /** Ends every landing and build, oldest first, until the queue is idle. It causes no other event. */
  drain(): void {
    for (let step = 0; step < 2000; step++) {
      const build = this.builds.find(({ status }) => status === 'running' || status === 'stopping');
      if (this.landing.length > 0) this.settleLanding();
      else if (!build) return;
      else if (build.status === 'running') this.finish(build);
      else this.removeBuild(build);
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
    for (const build of this.builds)
      build.accused ||= decisions.accuse.some((entry) => entry.build === build.id);
    for (const id of decisions.land) this.landing.push(Object.assign(this.batch(id), { landing: true }));
    for (const build of this.builds) if (decisions.cancel.includes(build.id)) build.status = 'stopping';
    this.builds = this.builds.filter((build) => !decisions.retire.includes(build.id));
    for (const path of decisions.start) {
      const build: ModelBuild = {
        ...path,
        id: this.started.length + 1,
        baseVersion: this.moves.length,
        status: 'running',
        startedSec: this.nowSec,
        tree: [...this.tip, ...path.batches.map((id) => this.batch(id))],
        vouched: path.batches.slice(path.batches.length - path.vouches),
      };
      this.builds.push(build);
      this.started.push(build);
    }
  }

  private drop(id: number): void {
    this.batches = this.batches.filter((batch) => batch.id !== id);
    for (const batch of this.batches) if (batch.requires.includes(id)) this.drop(batch.id);
  }
}
