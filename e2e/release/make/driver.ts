import { randomBytes } from 'node:crypto';
import type { QueueClient } from '@landq/client';
import type { BuildView, RequestView, Submission, ValidationView, VerifyView } from '@landq/contracts';
import { type CommitOptions, type Files, type TestRepo, waitFor } from '@landq/testing';
import { listOf } from '../observe/stored';
import type { Site } from '../support/site';

/** Acts on one queue as its users would, and waits for the release to answer. */
export class Driver {
  readonly repo: TestRepo;

  constructor(
    readonly site: Site,
    readonly queue: string,
  ) {
    this.repo = site.repo(queue);
  }

  get api(): QueueClient {
    return this.site.api(this.queue);
  }

  async submit(changes: string[], more: Partial<Submission> = {}): Promise<string> {
    return (await this.api.submit({ changes, ...more })).id;
  }

  /** Pushes a branch and submits it. */
  async land(
    branch: string,
    files: Files = { [`web/${branch}`]: branch },
    { from, ...more }: Pick<CommitOptions, 'from'> & Partial<Submission> = {},
  ): Promise<string> {
    await this.repo.commit(branch, files, { from });
    return this.submit([branch], more);
  }

  /** Pushes straight to the target. */
  push(subject: string, files: Files = { [`web/${subject}`]: subject }, from?: string): Promise<string> {
    return this.repo.commit('main', files, { message: subject, from });
  }

  until(id: string, test: (request: RequestView) => unknown): Promise<RequestView> {
    return waitFor(`${id} to meet ${String(test)}`, async () => {
      const request = await this.api.request(id);
      if (test(request)) return request;
      throw new Error(`It is ${request.status}: ${request.waitingOn ?? request.reason?.message}`);
    });
  }

  ended = (id: string): Promise<RequestView> => this.until(id, ({ reason }) => reason);

  /** Waits for a build in that status whose last request is `id`. With no ID, it is a build of the bare target. */
  build(id?: string, status = 'running'): Promise<BuildView> {
    return waitFor(`a ${status} build of ${id ?? this.queue}`, async () =>
      (await this.api.builds({ status })).items.find(({ requests }) => requests.at(-1) === id),
    );
  }

  /** Waits until a try's build is running. */
  buildOfTry(n: number): Promise<BuildView> {
    return waitFor(`a running build of try ${n} in ${this.queue}`, async () => {
      const { build } = await this.api.try(n);
      return (await this.api.builds({ status: 'running' })).items.find(({ id }) => id === build);
    });
  }

  validation(sha: string | null, wanted = 'running'): Promise<ValidationView> {
    return waitFor(`a ${wanted} validation of ${sha} in ${this.queue}`, async () =>
      (await listOf<ValidationView>(this.api, '/validations')).find(
        ({ headSha, status }) => headSha === sha && status === wanted,
      ),
    );
  }

  /** Waits until stovepipe has the target's tip as its head, or as its green commit. */
  async tipIs(what: 'head' | 'green'): Promise<void> {
    await waitFor(`the tip of ${this.queue} to be ${what}`, async () => {
      return (await this.api.call<VerifyView>('/verify'))[what] === (await this.repo.tip());
    });
  }

  /** Waits until a query has a row. `?` stands for the queue. */
  async stores(query: string): Promise<void> {
    const sql = `SELECT 1 FROM ${query.replace('?', `'${this.queue}'`)}`;
    await waitFor(sql, async () => (await this.site.database.query(sql)).length > 0);
  }

  /** Makes MySQL refuse some of this queue's writes while `work` runs, as a bug in a handler would. */
  async whileRefusing(event: string, condition: string, work: () => Promise<unknown>): Promise<void> {
    const name = `refusal_${randomBytes(4).toString('hex')}`;
    await this.site.database.query(
      `CREATE TRIGGER ${name} BEFORE ${event} FOR EACH ROW IF NEW.queue = '${this.queue}' AND ${condition}
       THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'a bug'; END IF`,
    );
    await work();
    await this.site.database.query(`DROP TRIGGER ${name}`);
  }
}
