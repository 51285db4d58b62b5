import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listMessages, redrive } from '@landq/platform-consume';
import { hasWholeSandbox, waitFor } from '@landq/testing';
import { GitHubStage } from '../forge/github/stage';
import { playsOn } from '../forge/scene';
import { describeRunner } from '../runs/contract';
import { command } from '../runs/kinds';
import { runCli, story } from '../support';
import { Cluster, programs } from './cluster';
import { Kubelet } from './kubelet';

const ROOT = join(__dirname, '../..');
const CHART = join(ROOT, 'tools/deploy/chart');
const JOBS = '/apis/batch/v1/namespaces/ci/jobs';
const SECRETS = '/api/v1/namespaces/ci/secrets';
const VALUES = [
  'image=landq:1',
  'config=queues: {}',
  'jobs.namespaces={ci}',
  'ingress.host=landq.example.com',
  'monitoring.tokenSecret=landq-metrics',
].flatMap((value) => ['--set', value]);

const skipped = !(programs.areAtHand && hasWholeSandbox()) && !process.env.CI;
if (skipped)
  process.stderr.write('Skipping the Kubernetes tests, which need bubblewrap, and micromamba or conda.\n');

let cluster, kubelet, kubeconfig;

/** The Prometheus Operator's kinds, with no schema. */
async function defineKind(kind) {
  const [group, plural] = ['monitoring.coreos.com', `${kind.toLowerCase()}s`];
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  await cluster.call('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  });
  await waitFor(`${kind} to be served`, () => cluster.list(`/apis/${group}/v1/${plural}`));
}

/** Pods find the gates of their story in its folder. */
function kubernetesFor({ folder }, { container, spec, ...more } = {}) {
  const volumeMounts = [{ name: 'world', mountPath: folder }];
  return {
    namespace: 'ci',
    image: 'shop-ci:1',
    podTemplate: {
      spec: {
        containers: [{ name: 'job', volumeMounts, ...container }],
        volumes: [{ name: 'world', hostPath: { path: folder } }],
        ...spec,
      },
    },
    ...more,
  };
}

const nothingIsLeft = () =>
  waitFor('nothing to be left in the cluster', async () => {
    const left = [await cluster.list(JOBS), await kubelet.pods(), await cluster.list(SECRETS)].flat();
    const names = left.map(({ metadata }) => metadata.name).filter((name) => name !== 'team');
    if (names.length > 0) throw new Error(names.join());
    return true;
  });

/** A story whose `build` is what `buildOf` makes of the world. */
const onCluster = (buildOf, play, options = {}) =>
  story(
    {
      ...options,
      prepare(world) {
        const build = { kubernetes: kubernetesFor(world), ...buildOf(world) };
        const env = { KUBECONFIG: kubeconfig, ...options.env };
        world.options = { ...world.options, env, queue: { ...options.queue, build } };
      },
    },
    (world) => play(world).then(nothingIsLeft),
  );

const gated = ({ folder }) => `echo started; until [ -e ${folder}/go ]; do sleep 0.05; done`;
const open = ({ folder }) => writeFileSync(join(folder, 'go'), '');
const logOf = async (world, job) => (await world.api.call(`/jobs/${job}/log`)).text;

/** Waits until a job's command is running, and returns its pod. */
async function started(world, job) {
  await waitFor(`job ${job} to start`, async () => (await logOf(world, job)).includes('started'));
  return kubelet.seen.findLast(({ metadata }) => metadata.annotations['landq/job'] === `main/job/${job}`);
}

const ended = (world, job) =>
  waitFor(`job ${job} to end`, async () => {
    const view = await world.api.call(`/jobs/${job}`);
    return view.endedAt && view;
  });

/** Runs the handlers of a topic's messages a second time. */
async function deliverAgain(world, topic) {
  const { db } = world.store;
  const settled = () =>
    waitFor(`the messages of ${topic}`, async () => {
      const messages = (await listMessages(db, 'main', Number.MAX_SAFE_INTEGER, 100)).filter(
        (message) => message.topic === topic,
      );
      return messages.every(({ state }) => state === 'consumed') && messages;
    });
  const before = await settled();
  for (const message of before) await db.transaction((tx) => redrive(tx, { ...message, n: 0 }));
  expect((await settled()).at(-1).seq).toBeGreaterThan(before[0].seq);
}

async function reload(world, kubernetes) {
  world.options.queue.build.kubernetes = kubernetesFor(world, kubernetes);
  await world.writeConfig();
  expect(await world.cli('reload')).toMatchObject({ code: 0 });
}

(skipped ? describe.skip : describe)('on Kubernetes', () => {
  beforeAll(async () => {
    cluster = await Cluster.start();
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    for (const metadata of [{ name: 'ci' }, { name: 'landq', labels }])
      await cluster.call('POST', '/api/v1/namespaces', { metadata });
    await Promise.all(['PrometheusRule', 'ServiceMonitor'].map(defineKind));
    await cluster.helm('install', 'landq', CHART, '--namespace', 'landq', ...VALUES);
    await cluster.call('POST', SECRETS, {
      metadata: { name: 'team' },
      stringData: { key: 'made-up-team-key' },
    });
    await waitFor('pods to be allowed', () =>
      cluster.call('GET', '/api/v1/namespaces/ci/serviceaccounts/default'),
    );
    // landq has only the rights that the chart gives it.
    kubeconfig = await cluster.kubeconfigOf('landq', 'landq-runner');
    kubelet = new Kubelet(cluster, 'ci');
  }, 900_000);

  // A story may end while a job runs, whose Job the cluster would delete only after minutes.
  afterEach(async () => {
    kubelet.holdsDeletions = false;
    await cluster.call('DELETE', JOBS, { propagationPolicy: 'Background' });
    await nothingIsLeft();
  });

  afterAll(async () => {
    await kubelet?.stop();
    await cluster?.stop();
  });

  describeRunner('kubernetes', {
    ...command,
    config: (scene) => ({ ...command.config(scene), kubernetes: kubernetesFor(scene.world) }),
    env: () => ({ KUBECONFIG: kubeconfig }),
  });

  test('the chart passes its lint, and makes pods for every worker that the strictest standard admits', async () => {
    expect(await cluster.helm('lint', '--strict', CHART, ...VALUES)).toContain('0 chart(s) failed');
    await expect(cluster.helm('template', CHART, '--namespace', 'ci', ...VALUES)).rejects.toThrow(
      "Jobs need a namespace other than landq's own",
    );

    const workers = readdirSync(join(ROOT, 'apps')).filter((app) =>
      readFileSync(join(ROOT, 'apps', app, 'project.json'), 'utf8').includes('type:worker'),
    );
    const pods = await waitFor('a pod for each worker, and two gateways', async () => {
      const all = await cluster.list('/api/v1/namespaces/landq/pods');
      return all.length === workers.length + 1 && all.map(({ spec }) => spec);
    });
    const namesOf = (specs) => [...new Set(specs.map(({ containers }) => containers[0].name))].sort();
    expect(namesOf(pods)).toEqual(workers);
    expect(namesOf(pods.filter((spec) => spec.automountServiceAccountToken))).toEqual(['build', 'stovepipe']);
    for (const { containers } of pods) expect(existsSync(join(ROOT, containers[0].command[1]))).toBe(true);
  });

  test(
    'a pod sees a fresh clone, gets its secrets by reference, and sends back its log, tests and artifacts',
    onCluster(
      (world) => ({
        env: { MODE: 'test', KEY: { fromEnv: 'SHOP_KEY' } },
        reports: ['report.xml'],
        artifacts: ['out/*'],
        kubernetes: kubernetesFor(world, {
          image: 'no-node:1',
          nodeImage: 'shop-ci:1',
          container: { env: [{ name: 'TEAM', valueFrom: { secretKeyRef: { name: 'team', key: 'key' } } }] },
          spec: { terminationGracePeriodSeconds: 7, automountServiceAccountToken: true },
        }),
        command: `echo "$MODE $KEY $TEAM [$LANDQ_JOB_TOKEN] $(git describe --tags origin/main) $(git status --short)."
          mkdir out; echo "has $KEY" > out/note.txt; touch out/empty
          echo "<testsuite><testcase name='adds'>$([ -e BAD ] && echo '<failure message="no sum"/>')</testcase></testsuite>" > report.xml
          [ ! -e BAD ]`,
      }),
      async (world) => {
        await world.repo.onRemote('tag', 'v1', 'main');
        const bad = await world.ended(await world.land('bad', { BAD: '' }));
        expect(bad.reason).toMatchObject({ kind: 'build-failed', message: expect.stringContaining('adds') });
        expect(await logOf(world, 1)).toBe('test [secret] [secret] [] v1 .\n');
        const { items } = await world.api.call('/jobs/1/artifacts');
        expect(Object.fromEntries(items.map(({ path, size }) => [path, size]))).toEqual({
          'out/empty': 0,
          'out/note.txt': 'has [secret]\n'.length,
        });

        const pod = kubelet.seen.at(-1);
        expect(JSON.stringify(pod)).not.toMatch(/made-up|lqj_|token-of-the-tests|mysql/);
        expect(pod.spec).toMatchObject({
          terminationGracePeriodSeconds: 7,
          automountServiceAccountToken: false,
        });
        expect(await world.outcomes(await world.land('good'))).toEqual(['landed']);

        // The chart's alerts name only metrics that the gateway has.
        const [rule] = await cluster.list('/apis/monitoring.coreos.com/v1/prometheusrules');
        const { url, token } = world.api.connection;
        const metrics = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
        expect((await metrics.text()).match(/^landq_\w+/gm)).toEqual(
          expect.arrayContaining(JSON.stringify(rule.spec).match(/landq_\w+/g)),
        );
      },
      { env: { SHOP_KEY: 'made-up-shop-key' } },
    ),
  );

  test(
    "a set-up is stored before a change's code runs, and a job's token does nothing else and ends with it",
    onCluster(
      (world) => ({
        setup: {
          command: `ls >> ${world.folder}/set-ups; cp lock deps; cp lock ~/cache`,
          key: ['lock'],
          keep: ['deps', '~/cache'],
        },
        command: `cat deps ~/cache; echo "$FROM_IMAGE"; ${gated(world)}`,
      }),
      async (world) => {
        const first = await world.land('first');
        const pod = await started(world, 1);
        const { LANDQ_JOB_TOKEN: token } = await kubelet.envOf(pod.spec.containers[0]);
        const call = async (method, path, body, type = 'application/json') => {
          const headers = { authorization: `Bearer ${token}`, 'content-type': type };
          return (await fetch(world.api.connection.url + path, { method, headers, body })).status;
        };
        expect(await call('PUT', '/v1/pod/setup', 'poison', 'application/gzip')).toBe(403);
        expect(
          await call('POST', '/v1/pod/claim', JSON.stringify({ run: crypto.randomUUID(), platform: '' })),
        ).toBe(409);
        expect(await call('POST', '/v1/pod/log?end=3', 'bad', 'application/octet-stream')).toBe(200);
        expect(await call('POST', '/v1/pod/outcome', '{"ending":{"status":"great"}}')).toBe(400);
        expect(await call('PUT', '/v1/pod/artifacts?file=1&path=../x', 'x', 'application/octet-stream')).toBe(
          400,
        );
        expect(await call('GET', '/v1/queues/main/requests')).toBe(401);
        open(world);
        expect(await world.outcomes(first)).toEqual(['landed']);
        expect(await call('GET', '/v1/pod/repository')).toBe(401);

        expect(await world.outcomes(await world.land('second'))).toEqual(['landed']);
        expect(await world.outcomes(await world.land('third', { lock: 'two\n' }))).toEqual(['landed']);
        expect([await logOf(world, 1), await logOf(world, 2), await logOf(world, 3)]).toEqual(
          ['one', 'one', 'two'].map((lock) => `${lock}\n${lock}\nyes\nstarted\n`),
        );
        expect(readFileSync(join(world.folder, 'set-ups'), 'utf8')).toBe('lock\nlock\n');
      },
      { files: { lock: 'one\n' } },
    ),
  );

  test(
    "a fork's pod gets no secret, of landq's or of the template's",
    playsOn(GitHubStage.create)({ unstarted: true, forge: { allowForks: true } }, async (scene) => {
      const { world } = scene;
      const env = [{ name: 'TEAM', valueFrom: { secretKeyRef: { name: 'team', key: 'key' } } }];
      world.options.queue.build = {
        kubernetes: kubernetesFor(world, { container: { env } }),
        env: { KEY: { fromEnv: 'SHOP_KEY' } },
        command: gated(world),
      };
      Object.assign(world.options.env, { KUBECONFIG: kubeconfig, SHOP_KEY: 'made-up-shop-key' });
      await world.start();
      const request = await world.submit(`#${await scene.open('stranger', undefined, { fork: true })}`);
      const pod = await started(world, 1);
      expect(JSON.stringify(await kubelet.envOf(pod.spec.containers[0]))).not.toContain('made-up');
      open(world);
      expect(await world.outcomes(request)).toEqual(['landed']);
    }),
  );

  test(
    'a pod that cannot start blames nobody, and the request quotes the cluster',
    onCluster(
      (world) => ({ command: 'true', kubernetes: kubernetesFor(world, { image: 'shop-ci:typo' }) }),
      async (world) => {
        const request = await world.land('good');
        await world.waitingOn(
          request,
          /its pod to start: ImagePullBackOff: Back-off pulling image "shop-ci:typo"/,
        );
        await reload(world, { spec: { nodeSelector: { gpu: 'large' } } });
        await world.waitingOn(request, /Unschedulable: 0\/1 nodes are available/);
        await reload(world, { spec: { serviceAccountName: 'nobody' } });
        await world.waitingOn(request, /serviceaccount "nobody" not found/);

        await reload(world, { container: { resource: {} } });
        await world.waitingOn(request, /the cluster says: .*unknown field ".*resource"/);
        const doctor = async () => (await runCli(['doctor'], world.envFor('doctor'))).stdout;
        expect(await doctor()).toMatch(/No job can run in ci, since the cluster says: .*unknown field/);
        await reload(world, { namespace: 'landq' });
        await world.waitingOn(request, /jobs.batch is forbidden/);

        await reload(world);
        expect(await world.outcomes(request)).toEqual(['landed']);
        expect(await doctor()).toContain('The cluster would take a Job of shop-ci:1 in ci.');
      },
    ),
  );

  test(
    'an eviction, a lost node and a first kill for memory give no verdict',
    onCluster(
      (world) => ({ command: gated(world), startTimeout: '12s' }),
      async (world) => {
        const mishaps = {
          'EvictionByEvictionAPI|DisruptionTarget': ({ metadata: { name } }) =>
            cluster.call('POST', `/api/v1/namespaces/ci/pods/${name}/eviction`, {
              apiVersion: 'policy/v1',
              kind: 'Eviction',
              metadata: { name },
            }),
          'ran out of memory': (pod) => kubelet.killForMemory(pod),
          async 'was silent for 12 seconds: NodeNotReady'(pod) {
            kubelet.signal(pod, 'SIGSTOP');
            await kubelet.setStatus(pod, {
              conditions: [{ type: 'Ready', status: 'False', reason: 'NodeNotReady' }],
            });
          },
        };
        let job = 1;
        for (const [cause, befall] of Object.entries(mishaps)) {
          rmSync(join(world.folder, 'go'), { force: true });
          const request = await world.land(`change-${job}`);
          const pod = await started(world, job);
          await befall(pod);
          expect(await ended(world, job)).toMatchObject({
            status: 'lost',
            detail: expect.stringMatching(cause),
          });
          kubelet.signal(pod, 'SIGKILL');
          open(world);
          expect(await world.outcomes(request)).toEqual(['landed']);
          job += 2;
        }
      },
    ),
  );

  test(
    'a job starts once and outlasts a crash of landq, and a cancelled one keeps its slot until its pod has gone',
    onCluster(
      (world) => ({ command: gated(world) }),
      async (world) => {
        const [cancelled, next] = [await world.land('cancelled'), await world.land('next')];
        await started(world, 1);
        await deliverAgain(world, 'build');
        expect(await cluster.list(JOBS)).toHaveLength(1);

        kubelet.holdsDeletions = true;
        await world.api.cancel(cancelled);
        await waitFor('the Job to be deleted', async () => (await cluster.list(JOBS)).length === 0);
        await world.waitingOn(next, /only build slot/);
        expect(await world.api.call('/jobs/1')).toMatchObject({ status: 'stopping' });
        kubelet.holdsDeletions = false;

        await started(world, 2);
        const { port } = new URL(world.api.connection.url);
        await world.stop('SIGKILL');
        open(world);
        // The new process has another clone, so it knows the job only from MySQL.
        await world.launch('up.2', [], { LANDQ_PORT: port });
        expect(await world.outcomes(next)).toEqual(['landed']);
        expect((await world.api.request(next)).receipt.builds).toEqual([2]);
      },
      { queue: { buildBudget: 1 } },
    ),
  );

  test(
    'the gateway makes the candidate again when it shares no clone with the build worker',
    onCluster(
      () => ({
        jobs: {
          unit: { command: 'test -e own.txt' },
          lint: { command: 'true', kubernetes: { image: 'shop-ci:1' } },
        },
      }),
      async (world) => {
        await world.processes.get('build').stop();
        await world.launch('build', [], { LANDQ_GATEWAY_URL: world.api.connection.url });
        expect(await world.outcomes(await world.land('own'))).toEqual(['landed']);
      },
      { separate: true },
    ),
  );
});
