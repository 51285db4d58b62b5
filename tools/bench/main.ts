import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { startServers } from '@landq/servers';
import { benchAgents } from './agents';
import { benchCalls } from './calls';
import { benchIdle } from './idle';
import { benchMessages } from './messages';
import { benchBurst, benchCrowd, benchLargeRepository, benchOneChange } from './overhead';
import { benchFlakes, benchJobs, benchPlanner, benchReplans, benchReview } from './planner';
import { benchProfile } from './profile';
import { benchRecovery } from './recovery';
import { benchReplay, benchReplayJobs } from './replay';
import { benchQueues, benchStreams } from './scale';
import { benchSetup } from './setup';
import { benchStart } from './start';
import { benchWritten } from './written';

const BENCHMARKS: Record<string, () => unknown> = {
  planner: benchPlanner,
  jobs: benchJobs,
  review: benchReview,
  flakes: benchFlakes,
  replans: benchReplans,
  replay: benchReplay,
  'replay-jobs': benchReplayJobs,
  one: benchOneChange,
  burst: benchBurst,
  messages: benchMessages,
  crowd: benchCrowd,
  large: benchLargeRepository,
  start: benchStart,
  written: benchWritten,
  profile: () => benchProfile({ atOnce: false }),
  'profile-burst': () => benchProfile({ atOnce: true }),
  setup: benchSetup,
  recovery: benchRecovery,
  agents: benchAgents,
  idle: benchIdle,
  queues: benchQueues,
  streams: benchStreams,
  calls: benchCalls,
};

async function main(names: string[]): Promise<void> {
  const unknown = names.find((name) => !Object.hasOwn(BENCHMARKS, name));
  if (unknown)
    throw `There is no benchmark named ${unknown}. They are: ${Object.keys(BENCHMARKS).join(', ')}.`;

  const dataDir = await mkdtemp(join(tmpdir(), 'landq-bench-'));
  const servers = await startServers({ dataDir, say: console.error });
  Object.assign(process.env, {
    LANDQ_TEST_MYSQL_URL: servers.mysqlUrl,
    LANDQ_TEST_REDIS_URL: servers.redisUrl,
  });
  console.log(`Node ${process.version}, ${availableParallelism()} cores`);
  try {
    for (const name of names.length > 0 ? names : Object.keys(BENCHMARKS)) {
      console.log(`\n# ${name}`);
      await BENCHMARKS[name]?.();
    }
  } finally {
    await servers.stop();
    await rm(dataDir, { recursive: true, force: true });
  }
}

main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
