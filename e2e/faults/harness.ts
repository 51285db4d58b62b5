import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { allOf } from '@landq/client';
import type { Page, VerdictView, VerifyView } from '@landq/contracts';
import { startServers } from '@landq/servers';
import { hasWholeSandbox, SmallDisk, waitFor } from '@landq/testing';
import pLimit from 'p-limit';
import { GitHubStage } from '../forge';
import { storedText, WORKERS, World } from '../support';
import { breachesIn, type Evidence, readTarget } from './check';
import { BREAK_CI, inject, SLOW_BAD, type Stage } from './inject';
import { SCOPES, type Script } from './script';
import { Traffic } from './traffic';
import { rebuildTarget, SECRET, SETUP, Witness } from './witness';

export interface Outcome {
  evidence: Evidence;
  breaches: string[];
}

const BUDGET = 4;
const PROMOTE = 'verified';
const REPLICAS = [...WORKERS, 'forge', 'stovepipe', 'agent'].flatMap((app) => [`${app}.1`, `${app}.2`]);

async function startReplicas({ world, forge, ci: witness }: Stage, suite: Witness): Promise<void> {
  const HOME = join(world.folder, 'home');
  await mkdir(join(HOME, '.ssh'), { recursive: true });
  await writeFile(join(HOME, '.ssh/id_ed25519'), `${SECRET}-in-a-file\n`);
  Object.assign(world.options.env ?? {}, {
    HOME,
    AMBIENT_SECRET: `${SECRET}-ambient`,
    GIVEN: `${SECRET}-given`,
    FORGE_TOKEN: forge.token,
  });
  const env = { QUEUE_SECRET: { fromEnv: 'GIVEN' }, ...(hasWholeSandbox() && { USERS_HOME: HOME }) };
  const { command } = witness;
  const jobs = { lint: { command }, test: { command, each: 'scope' } };
  world.options.queue = {
    buildBudget: BUDGET,
    scopes: { paths: Object.fromEntries(SCOPES.map((scope) => [scope, [`${scope}/**`]])) },
    build: { jobs, timeout: '8s', setup: SETUP, env },
    forge: { type: forge.type, url: forge.url, repo: forge.name, tokenEnv: 'FORGE_TOKEN', approvals: 1 },
    pollInterval: '2s',
    remoteTimeout: '2s',
    verify: { command: suite.command, promote: PROMOTE, pollInterval: '2s', setup: SETUP, env },
  };
  await world.writeConfig();
  const fewAtATime = pLimit(4);
  await Promise.all(REPLICAS.map((name) => fewAtATime(() => world.launch(name))));
  await waitFor('the first commit to be green', () => world.repo.has(PROMOTE));
}

/** Waits for the queue to empty with no new requests. It gives up only when the queue stops making progress. */
async function drain(traffic: Traffic): Promise<void> {
  const load = async (): Promise<number> => {
    const { inFlight, slotsInUse } = await traffic.call((api) => api.read());
    return inFlight > 0 ? 1 + inFlight : Math.sign(slotsInUse);
  };
  for (let left = await load(); left > 0; left = await load()) {
    await waitFor('the queue to make progress', async () => {
      if ((await load()) < left) return true;
      throw new Error(JSON.stringify(traffic.glimpses.slice(-3)));
    });
  }
}

/** Waits until the head has its verdict, a red one its culprit, and the promoted branch has caught up. */
function settledVerdicts({ repo }: World, traffic: Traffic): Promise<Omit<Evidence['stovepipe'], 'runs'>> {
  return waitFor('stovepipe to settle', async () => {
    const verdicts = await traffic.call((api) =>
      allOf((query) => api.call<Page<VerdictView>>('/verdicts', { query })),
    );
    const { green } = await traffic.call((api) => api.call<VerifyView>('/verify'));
    const [head] = verdicts;
    const decided = head?.sha === (await repo.tip()) && (head.verdict === 'green' || head.culprit !== null);
    return decided && green === (await repo.tip(PROMOTE)) && { verdicts, green };
  });
}

async function play(
  stage: Stage,
  { changes, faults }: Script,
  say: (line: string) => void,
): Promise<Evidence> {
  const { world, direct, ci: witness } = stage;
  const suite = new Witness(world.folder, 'suite', SLOW_BAD);
  await world.repo.branchAll(Object.fromEntries(changes.map(({ name, files }) => [name, files])));
  await startReplicas(stage, suite);

  const traffic = new Traffic(world, stage.forge);
  const over = new AbortController();
  const watching = traffic.watch(over.signal);
  try {
    const share = (n: number): number => Math.floor((n * changes.length) / faults.length);
    for (const [n, fault] of faults.entries()) {
      say(`fault ${n + 1} of ${faults.length}: ${fault.kind}`);
      if (BREAK_CI.includes(fault.kind)) await drain(traffic);
      await inject(stage, fault, () => traffic.submit(changes.slice(share(n), share(n + 1))));
    }
    await drain(traffic);
  } finally {
    over.abort();
    await watching;
  }

  const exited = [...world.processes].filter(([, running]) => !running.isAlive).map(([name]) => name);
  if (exited.length > 0) throw new Error(`${exited.join(', ')} exited without being killed`);
  return {
    changes,
    direct,
    budget: BUDGET,
    accepted: traffic.accepted,
    glimpses: traffic.glimpses,
    target: await readTarget(world.repo),
    requests: await traffic.call((api) => allOf(api.requests)),
    builds: await traffic.call((api) => allOf(api.builds)),
    runs: witness.runs(),
    leaks: [
      ...new Set(
        `${await storedText(world.store.db)}${world.log}`.match(new RegExp(`${SECRET}[\\w-]*`, 'g')),
      ),
    ],
    failingCommits: await rebuildTarget(world.repo, world.folder),
    stovepipe: { ...(await settledVerdicts(world, traffic)), runs: suite.runs() },
  };
}

/** Plays a script against two replicas of every worker, each on its own disk, and servers of their own. */
export async function runFaults(
  script: Script,
  say: (line: string) => void = () => undefined,
): Promise<Outcome> {
  const dataDir = await mkdtemp(join(tmpdir(), 'landq-faults-'));
  const servers = (await startServers({ dataDir })) as Stage['servers'];
  const workDir = join(dataDir, 'work');
  const disk = SmallDisk.mount(workDir);
  const world = await World.create({ servers, env: { LANDQ_WORK_DIR: workDir } });
  const forge = await GitHubStage.create(world.repo);
  try {
    const stage = { world, servers, forge, direct: [], ci: new Witness(world.folder, 'ci'), disk };
    const evidence = await play(stage, script, say);
    return { evidence, breaches: breachesIn(evidence) };
  } finally {
    for (const line of world.errors) process.stderr.write(`${line}\n`);
    await world.destroy().finally(() => servers.stop());
    forge.double.close();
    disk?.unmount();
    await rm(dataDir, { recursive: true, force: true });
  }
}
