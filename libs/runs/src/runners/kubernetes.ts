import { fingerprintOf, type JobConfig, type KubernetesConfig } from '@landq/config';
import { type Assignment, POD_VARIABLES } from '@landq/executor';
import { messageOf, TransientFault } from '@landq/faults';
import { ok, problem } from '@landq/forges';
import { publicUrl } from '@landq/sandbox';
import { findPod, hashSecret, insertPod, newSecret, type PodRow } from '@landq/storage';
import { candidateSpecOf, requireVariables, taskOf } from '../execution';
import { jobId, type JobOwner, type ReadyJob, withOwnerLock } from '../job';
import { noVerdict } from '../no-verdict';
import { createJob, deleteJob, rehearseJob } from '../pods/cluster';
import { manifestOf, templateSecretsOf } from '../pods/manifest';
import { endPod, podWatcher } from '../pods/watcher';
import type { JobWorker, Runner } from '../runner';
import { updateIfQueued } from '../settle';

/** The set-up, the command, and a second run on a fresh set-up may each take the `timeout`. Downloads get ten minutes. */
const limitOf = ({ startTimeout, timeout }: JobConfig): number => startTimeout + 3 * timeout + 600_000;

/** The prefix keeps a secret such as NODE_OPTIONS from acting on the executor itself. */
const podVariableFor = (secret: string): string => `LANDQ_SECRET_${secret}`;

/** Two landqs may share a namespace, and a restore gives a job's number out again, so the name also has a hash. */
function nameOf({ queueContext: { db } }: JobOwner, { queue, n, createdAt }: ReadyJob): string {
  const label = queue.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return `landq-${label.slice(0, 30)}-${n}-${fingerprintOf([db.name, queue, n, createdAt]).slice(0, 8)}`;
}

function gatewayUrlOf({ settings, config, addresses }: JobWorker): string {
  const url = settings.gatewayUrl ?? config.publicUrl ?? addresses.get('gateway');
  if (!url) throw new TransientFault(`${POD_VARIABLES.url} is not set, so a pod could not find the gateway`);
  return url;
}

/** Returns what a job's pod is told, and the values for its Secret. */
async function assign(
  command: string,
  kubernetes: KubernetesConfig,
  owner: JobOwner,
  job: ReadyJob,
): Promise<{ assignment: Assignment; secretValues: Record<string, string> }> {
  const { plain, secret } = requireVariables(job);
  const isTrusted = !(await job.hasForksCode());
  const own = Object.entries(isTrusted ? secret : {});
  const { setup, submodules, lfs, env } = job.ci;
  return {
    assignment: {
      queue: job.queue,
      task: await taskOf(command, owner, job),
      candidate: await candidateSpecOf(owner, job),
      origin: publicUrl(owner.queueContext.config.repo),
      env: plain,
      secrets: Object.fromEntries([
        ...templateSecretsOf(kubernetes).map((name) => [name, name]),
        ...own.map(([name]) => [name, podVariableFor(name)]),
      ]),
      isTrusted,
      // A set-up may read what is downloaded, which the gateway does not have.
      ...(setup &&
        !submodules &&
        !lfs && { setupSettings: fingerprintOf([job.queue, setup, env, kubernetes, isTrusted]) }),
    },
    secretValues: Object.fromEntries(own.map(([name, value]) => [podVariableFor(name), value])),
  };
}

/** Runs a shell command as a Kubernetes Job, whose pod gets its work from the gateway. */
export const kubernetesRunner = (command: string, kubernetes: KubernetesConfig): Runner => ({
  ...podWatcher,
  usesExecutor: true,
  runsLocally: false,
  usesBranches: false,

  async start(owner, job, worker) {
    const gatewayUrl = gatewayUrlOf(worker);
    const { assignment, secretValues } = await assign(command, kubernetes, owner, job);
    const token = newSecret('lqj');
    const address = { namespace: String(kubernetes.namespace), name: nameOf(owner, job) };
    const limitMs = limitOf(job.ci);

    // The pod is stored first, so that only one caller makes the Job, and any replica can find it after a crash.
    const pod = await withOwnerLock(owner, async (locked) => {
      const { tx, now } = locked;
      if (!(await updateIfQueued(locked, job, { status: 'running', deadline: now + limitMs })))
        return undefined;
      const row: PodRow = {
        queue: job.queue,
        n: job.n,
        ...address,
        tokenHash: hashSecret(token),
        assignment,
        patienceMs: job.ci.startTimeout,
        heardAt: now,
        claim: null,
        hasCandidate: false,
        outcome: null,
      };
      await insertPod(tx, row);
      return row;
    });
    if (!pod) return;

    const { isTrusted } = assignment;
    const manifest = manifestOf({
      ...address,
      jobId: jobId(job),
      kubernetes,
      gatewayUrl,
      isTrusted,
      limitMs,
    });
    try {
      await createJob(address, manifest, { ...secretValues, [POD_VARIABLES.token]: token });
    } catch (error) {
      return endPod(owner, job, pod, noVerdict(messageOf(error)), worker.log);
    }
    // A cancel may have ended the job before its Job was there to be deleted.
    if (!(await findPod(owner.queueContext.db, job))) await deleteJob(address);
  },

  async check(ci) {
    const address = { namespace: String(kubernetes.namespace), name: 'landq-doctor' };
    const plan = {
      ...address,
      jobId: 'doctor',
      kubernetes,
      gatewayUrl: '',
      isTrusted: true,
      limitMs: limitOf(ci),
    };
    return rehearseJob(address, manifestOf(plan)).then(
      () => ok('kubernetes', `The cluster would take a Job of ${kubernetes.image} in ${address.namespace}.`),
      (error: unknown) =>
        problem(
          'kubernetes',
          `No job can run in ${address.namespace}, since ${messageOf(error)}.`,
          'Check KUBECONFIG, the rights that the chart gives its build worker, and "podTemplate".',
        ),
    );
  },
});
