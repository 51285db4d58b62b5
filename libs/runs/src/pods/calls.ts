import { LIMITS, UserError } from '@landq/contracts';
import type { Sql } from '@landq/database';
import type { Assignment, Claim, PodKeyFile, PostedOutcome } from '@landq/executor';
import { listKeyBlobs } from '@landq/sandbox';
import {
  deleteArtifacts,
  findJob,
  findPod,
  findPodByToken,
  hashOf,
  hashSecret,
  type JobRow,
  listArtifacts,
  logLengths,
  type PodRow,
  setPodOnce,
  storeArtifact,
  updatePod,
  updateRunningJob,
} from '@landq/storage';
import type { TriageStep } from '@landq/test-reports';
import type { JobOwner } from '../job';
import { appendLog } from '../logs';
import { triageOf } from '../tests/judge';

/** The pod and the job that a token belongs to. It throws once the job is being stopped, or has a result. */
export async function findRunningPod(db: Sql, token: string): Promise<{ pod: PodRow; job: JobRow }> {
  const pod = await findPodByToken(db, hashSecret(token));
  const job = pod && (await findJob(db, pod.queue, pod.n));
  if (!pod || pod.outcome || job?.status !== 'running')
    throw new UserError('unauthorized', 'This is not the token of a running job.');
  return { pod, job };
}

/** What the gateway does for one job's pod. A change's code may make any of these calls, and any may be repeated. */
export class PodCalls {
  private readonly db: Sql;

  constructor(
    private readonly owner: JobOwner,
    private readonly job: JobRow,
    private readonly pod: PodRow,
  ) {
    this.db = owner.queueContext.db;
  }

  /** The job's time is counted from here. */
  async claim(claim: Claim): Promise<Assignment> {
    const { db, pod, job } = this;
    await setPodOnce(db, pod, 'claim', claim);
    if ((await findPod(db, pod))?.claim?.run !== claim.run)
      throw new UserError('wrong-state', 'Another pod has taken this job.');
    await updatePod(db, pod, { heardAt: Date.now() });
    await updateRunningJob(db, job, { detail: null, startedAt: Date.now() });
    return pod.assignment;
  }

  async noteHeartbeat(waitingFor: string | null): Promise<void> {
    await updatePod(this.db, this.pod, { heardAt: Date.now() });
    const detail = waitingFor && `waiting for ${waitingFor}`;
    if (detail !== this.job.detail) await updateRunningJob(this.db, this.job, { detail });
  }

  async keyFiles(): Promise<PodKeyFile[]> {
    const { clone } = this.owner.queueContext;
    const files: PodKeyFile[] = [];
    for (const { id, ...file } of await this.keyBlobs())
      files.push({ ...file, base64: (await clone.read('blob', id)).toString('base64') });
    return files;
  }

  /** The gateway works the key out itself, so a pod can reach only the set-up of its own key files. */
  async setupKey(): Promise<string> {
    const { assignment, claim } = this.pod;
    if (!assignment.setupSettings || !claim) throw new UserError('wrong-state', 'This job stores no set-up.');
    return hashOf([assignment.setupSettings, claim.platform, await this.keyBlobs()]);
  }

  /** Until a pod has the candidate, all that has run in it follows from the key, so any job with that key may trust it. */
  async keyToStoreSetupUnder(): Promise<string> {
    if (this.pod.hasCandidate)
      throw new UserError('forbidden', "A pod that has a change's code may not store a set-up.");
    return this.setupKey();
  }

  async repository(): Promise<AsyncIterable<Buffer>> {
    await this.fetchCommits();
    await updatePod(this.db, this.pod, { hasCandidate: true });
    return this.owner.queueContext.checkouts.archive(this.pod.assignment.candidate);
  }

  /** What is stored already is skipped, so a log cannot be rewritten or made to take more than its limit. */
  async appendLog(endOffset: number, bytes: Buffer): Promise<void> {
    const { db, job } = this;
    const added = endOffset - ((await logLengths(db, job.queue, [job.n])).get(job.n) ?? 0);
    if (added > 0) await appendLog(db, job, endOffset, bytes.subarray(-added));
  }

  /** `file` numbers the job's files from 1, in the order in which they are sent. */
  async storeArtifact(file: number, path: string, content: Buffer): Promise<void> {
    const stored = await listArtifacts(this.db, this.job);
    if (file <= stored.length) return;
    const bytes = stored.reduce((sum, { size }) => sum + size, content.length);
    if (file !== stored.length + 1) throw new UserError('wrong-state', `File ${file - 1} has not been sent.`);
    if (file > LIMITS.artifacts || bytes > LIMITS.jobArtifactBytes)
      throw new UserError('too-large', "That is over the limit for one job's artifacts.");
    await storeArtifact(this.db, this.job, file, { path, content });
  }

  deleteArtifacts(): Promise<void> {
    return deleteArtifacts(this.db, this.job.queue, [this.job.n]);
  }

  triage(failed: string[]): Promise<TriageStep> {
    return triageOf(this.owner, this.job, failed);
  }

  /** The first outcome stands. The job's watcher acts on it, since the gateway has no rights in the cluster. */
  takeOutcome(outcome: PostedOutcome): Promise<void> {
    return setPodOnce(this.db, this.pod, 'outcome', outcome);
  }

  private async keyBlobs(): ReturnType<typeof listKeyBlobs> {
    const { candidate, task } = this.pod.assignment;
    await this.fetchCommits();
    return listKeyBlobs(this.owner.queueContext.clone, candidate.head, task.setup?.key ?? []);
  }

  /** The worker that made the candidate has another clone, so the gateway makes the same commit again. */
  private async fetchCommits(): Promise<void> {
    const { head, others = [] } = this.pod.assignment.candidate;
    const { clone } = this.owner.queueContext;
    const hasAll = async (): Promise<boolean> =>
      (await Promise.all([head, ...others].map((sha) => clone.commitNamed(sha)))).every(Boolean);
    if (await hasAll()) return;
    await this.owner.fetchCommits(this.job);
    if (!(await hasAll())) throw new UserError('wrong-state', 'A commit that it needs has left the remote.');
  }
}
