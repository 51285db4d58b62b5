import type { BatchV1Api, ConfigurationOptions, CoreV1Api, V1Job, V1Pod } from '@kubernetes/client-node';
import { messageOf, TransientFault } from '@landq/faults';

const ANSWER_MS = 10_000;

/** The name of a Job, and of its Secret. */
export interface JobAddress {
  namespace: string;
  name: string;
}

/** What the cluster knows of a Job. */
export interface JobState {
  job?: V1Job;
  pods: V1Pod[];
  /** The latest warning about a Job that has no pod, such as a quota's refusal. */
  warning?: string;
}

interface Client {
  batch: BatchV1Api;
  core: CoreV1Api;
  /** The options of one call. The client would drop the keys of a body that it does not know, so `body` is sent as it is. */
  options(body?: object): ConfigurationOptions;
}

/** It is loaded on demand, since it is large. It finds the cluster as kubectl does. */
async function connect(): Promise<Client> {
  const { BatchV1Api, CoreV1Api, KubeConfig, Observable } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  config.loadFromDefault();
  // This is the client's last resort, and whatever listens there must not be sent a job's secrets.
  if (config.getCurrentCluster()?.server === 'http://localhost:8080')
    throw new Error('landq has no kubeconfig, and does not run in a cluster');
  const of = <T>(value: T) => new Observable(Promise.resolve(value));
  return {
    batch: config.makeApiClient(BatchV1Api),
    core: config.makeApiClient(CoreV1Api),
    options: (body) => ({
      middlewareMergeStrategy: 'append',
      middleware: [
        {
          pre(request) {
            request.setSignal(AbortSignal.timeout(ANSWER_MS));
            if (body) request.setBody(JSON.stringify(body));
            return of(request);
          },
          post: of,
        },
      ],
    }),
  };
}

/** The API server's own sentence, if it answered. */
function faultOf(error: unknown): TransientFault {
  const { code, body } = error as { code?: unknown; body?: unknown };
  if (typeof code !== 'number')
    return new TransientFault(`the cluster cannot be reached: ${messageOf(error)}`);
  const [, quoted = `"HTTP ${code}"`] = /"message":("(?:[^"\\]|\\.)*")/.exec(String(body)) ?? [];
  return new TransientFault(`the cluster says: ${String(JSON.parse(quoted)).slice(0, 800)}`);
}

/** Returns nothing if the answer has the status `expected`. Any other failure is a transient fault. */
async function call<T>(work: (client: Client) => Promise<T>, expected?: number): Promise<T | undefined> {
  try {
    return await work(await connect());
  } catch (error) {
    if (expected && (error as { code?: unknown }).code === expected) return undefined;
    throw faultOf(error);
  }
}

const NOT_FOUND = 404;
const EXISTS = 409;

const readJob = (address: JobAddress): Promise<V1Job | undefined> =>
  call(({ batch, options }) => batch.readNamespacedJob(address, options()), NOT_FOUND);

const postJob = (namespace: string, job: object, dryRun?: 'All'): Promise<V1Job | undefined> =>
  call(
    ({ batch, options }) =>
      batch.createNamespacedJob({ namespace, body: {}, fieldValidation: 'Strict', dryRun }, options(job)),
    EXISTS,
  );

async function postSecret(namespace: string, body: object, dryRun?: 'All'): Promise<void> {
  await call(
    ({ core, options }) => core.createNamespacedSecret({ namespace, body, dryRun }, options()),
    EXISTS,
  );
}

/** Makes a Job and its Secret, unless they exist. The Job owns the Secret, so the cluster deletes them together. */
export async function createJob(
  address: JobAddress,
  job: object,
  secrets: Record<string, string>,
): Promise<void> {
  const { namespace, name } = address;
  const made = (await postJob(namespace, job)) ?? (await readJob(address));
  const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name, uid: made?.metadata?.uid }];
  const metadata = { name, labels: made?.metadata?.labels, ownerReferences };
  await postSecret(namespace, { metadata, immutable: true, stringData: secrets });
}

/** Its pods and its Secret go after it. */
export async function deleteJob(address: JobAddress, dryRun?: 'All'): Promise<void> {
  const request = { ...address, propagationPolicy: 'Background', dryRun };
  await call(({ batch, options }) => batch.deleteNamespacedJob(request, options()), NOT_FOUND);
}

export async function listPods({ namespace, name }: JobAddress): Promise<V1Pod[]> {
  const request = { namespace, labelSelector: `job-name=${name}` };
  return (await call(({ core, options }) => core.listNamespacedPod(request, options())))?.items ?? [];
}

export async function readState(address: JobAddress): Promise<JobState> {
  const pods = await listPods(address);
  if (pods.length > 0) return { pods };
  const request = {
    namespace: address.namespace,
    fieldSelector: `involvedObject.name=${address.name},type=Warning`,
  };
  const events = await call(({ core, options }) => core.listNamespacedEvent(request, options()));
  return { pods, job: await readJob(address), warning: events?.items.at(-1)?.message };
}

/** Makes every kind of call that a job needs, and changes nothing. It throws if the cluster refuses one. */
export async function rehearseJob(address: JobAddress, job: object): Promise<void> {
  await postJob(address.namespace, job, 'All');
  await postSecret(address.namespace, { metadata: { name: address.name } }, 'All');
  await readState(address);
  await deleteJob(address, 'All');
}
