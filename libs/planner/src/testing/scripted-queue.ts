import { ModelQueue, type ModelBatch, type ModelJob } from './model-queue';

/**
 * A model queue in which a test names jobs by their paths. `'1,2'` is batch 2 on top of batch 1, and `''`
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

  job(path: string): ModelJob {
    const job = this.running.find(({ batches }) => batches.join() === path);
    if (!job) throw new Error(`No job of [${path}] is running, only ${JSON.stringify(this.paths)}`);
    return job;
  }

  /** Ends each job in turn, and lets what is then ready land. */
  end(...paths: string[]): void {
    for (const path of paths) {
      this.finish(this.job(path));
      while (this.landing.length > 0) this.settleLanding();
    }
  }
}
