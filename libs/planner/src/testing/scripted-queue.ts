import { ModelQueue, type ModelBatch, type ModelBuild } from './model-queue';

/**
 * A model queue in which a test names builds by their paths. `'1,2'` is batch 2 on top of batch 1, and `''`
 * is the target alone.
 */
export class ScriptedQueue extends ModelQueue {
  get paths(): string[] {
    return this.running.map(({ batches }) => batches.join());
  }

  submitAll(...batches: Partial<ModelBatch>[]): this {
    for (const batch of batches) this.submit(batch);
    return this;
  }

  build(path: string): ModelBuild {
    const build = this.running.find(({ batches }) => batches.join() === path);
    if (!build) throw new Error(`No build of [${path}] is running, only ${JSON.stringify(this.paths)}`);
    return build;
  }

  /** Ends each build in turn, and lets what is then ready land. */
  end(...paths: string[]): void {
    for (const path of paths) {
      this.finish(this.build(path));
      while (this.landing.length > 0) this.settleLanding();
    }
  }
}
