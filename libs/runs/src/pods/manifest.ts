import { JOB_CONTAINER, type KubernetesConfig } from '@landq/config';
import { POD_API, POD_VARIABLES } from '@landq/executor';

/** What one Kubernetes Job is made from. */
export interface JobPlan {
  name: string;
  /** Which of landq's jobs it runs, for people who look at the cluster. */
  jobId: string;
  kubernetes: KubernetesConfig;
  gatewayUrl: string;
  isTrusted: boolean;
  /** The cluster ends it after this long, even if landq has gone. */
  limitMs: number;
}

/** The chart's network policy selects pods by this. */
const LABELS = { 'app.kubernetes.io/name': 'landq-job', 'app.kubernetes.io/managed-by': 'landq' };
const FOLDER = '/landq';
const MOUNT = { name: 'landq', mountPath: FOLDER };
/** landq deletes a Job as soon as it has ended. The cluster does so after this long, in case landq cannot. */
const KEPT_SEC = 600;
const GRACE_SEC = 10;

/** The whole of the pod's command: it downloads the executor from the gateway, and runs it. */
const BOOTSTRAP = `
const { ${POD_VARIABLES.url}: url, ${POD_VARIABLES.token}: token } = process.env;
(async () => {
  const response = await fetch(url + '${POD_API}/executor', { headers: { authorization: 'Bearer ' + token } });
  if (!response.ok) throw new Error('HTTP ' + response.status);
  require('fs').writeFileSync('${FOLDER}/executor.cjs', await response.text());
})().then(() => require('${FOLDER}/executor.cjs'), (error) => {
  console.error('it could not get its program from ' + url + ', which ${POD_VARIABLES.url} sets: ' + (error.cause ?? error));
  process.exit(1);
});`;

type Template = NonNullable<NonNullable<KubernetesConfig['podTemplate']>['spec']>;
type Container = NonNullable<Template['containers']>[number];

const ownContainerOf = ({ podTemplate }: KubernetesConfig): Container | undefined =>
  podTemplate?.spec?.containers?.find(({ name }) => name === JOB_CONTAINER);

/** The variables that the team's template takes from its own Secrets. */
export const templateSecretsOf = (kubernetes: KubernetesConfig): string[] =>
  (ownContainerOf(kubernetes)?.env ?? []).flatMap(({ name, valueFrom }) =>
    valueFrom?.secretKeyRef ? name : [],
  );

function jobContainerOf({ name, kubernetes, gatewayUrl, isTrusted }: JobPlan): object {
  const { env = [], envFrom = [], volumeMounts = [], ...own } = ownContainerOf(kubernetes) ?? {};
  const withheld = isTrusted ? [] : templateSecretsOf(kubernetes);
  return {
    securityContext: { allowPrivilegeEscalation: false },
    ...own,
    name: JOB_CONTAINER,
    image: kubernetes.image,
    command: [kubernetes.nodeImage ? `${FOLDER}/node` : 'node', '-e', BOOTSTRAP],
    args: [],
    env: [
      ...env.filter((variable) => !withheld.includes(variable.name)),
      { name: POD_VARIABLES.url, value: gatewayUrl.replace(/\/+$/, '') },
      { name: 'LANDQ_WORK_DIR', value: FOLDER },
    ],
    envFrom: [...envFrom, { secretRef: { name } }],
    volumeMounts: [...volumeMounts, MOUNT],
    // The pod's status then says why the executor ended, so landq needs no right to read logs.
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
}

/** A namespace's policies apply to every container, so this one gets the job's limits. */
function nodeCopiersOf(kubernetes: KubernetesConfig): object[] {
  if (!kubernetes.nodeImage) return [];
  const { resources, securityContext = { allowPrivilegeEscalation: false } }: Partial<Container> =
    ownContainerOf(kubernetes) ?? {};
  const command = ['node', '-e', `require('fs').copyFileSync(process.execPath, '${FOLDER}/node')`];
  return [
    {
      name: 'landq-node',
      image: kubernetes.nodeImage,
      command,
      volumeMounts: [MOUNT],
      resources,
      securityContext,
    },
  ];
}

function podSpecOf(plan: JobPlan): object {
  const {
    containers = [],
    initContainers = [],
    volumes = [],
    ...own
  } = plan.kubernetes.podTemplate?.spec ?? {};
  return {
    enableServiceLinks: false,
    // The pod's first process then collects the processes that a command leaves behind.
    shareProcessNamespace: true,
    terminationGracePeriodSeconds: GRACE_SEC,
    ...own,
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    initContainers: [...nodeCopiersOf(plan.kubernetes), ...initContainers],
    containers: [jobContainerOf(plan), ...containers.filter(({ name }) => name !== JOB_CONTAINER)],
    volumes: [...volumes, { name: MOUNT.name, emptyDir: {} }],
  };
}

/** The Job takes its token and its secrets from the Secret of the same name. */
export function manifestOf(plan: JobPlan): object {
  const { labels, annotations } = plan.kubernetes.podTemplate?.metadata ?? {};
  const own = { 'landq/job': plan.jobId };
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: plan.name, labels: LABELS, annotations: own },
    spec: {
      // landq decides what is run again.
      backoffLimit: 0,
      // An evicted pod is soon gone, and with this rule the Job's own status says why.
      podFailurePolicy: { rules: [{ action: 'FailJob', onPodConditions: [{ type: 'DisruptionTarget' }] }] },
      activeDeadlineSeconds: Math.ceil(plan.limitMs / 1000),
      ttlSecondsAfterFinished: KEPT_SEC,
      template: {
        metadata: { labels: { ...labels, ...LABELS }, annotations: { ...annotations, ...own } },
        spec: podSpecOf(plan),
      },
    },
  };
}
