import { execFile } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { isFinal } from '@landq/contracts';
import { World } from '@landq/e2e';
import { git } from '@landq/git';
import type { Files } from '@landq/testing';
import pLimit from 'p-limit';

const BY_HAND = `git fetch -q origin "$1" && git merge -q --squash FETCH_HEAD && git commit -q -m "$1" && git push -q origin HEAD:main`;
const CONNECTIONS = 200;

const run = promisify(execFile);

export const tree = (count: number): Files =>
  Object.fromEntries(
    Array.from({ length: count }, (_, n) => [`src/${n % 50}/${n % 500}/${n}.txt`, `file ${n}\n`]),
  );

export interface Track {
  world: World;
  branches: string[];
  /** Submits them all at once, and returns when the event stream has said that all have landed. */
  land(branches: string[]): Promise<void>;
  /** The baseline: a shell script, on a copy of the remote. */
  landByHand(branch: string): Promise<void>;
}

async function cloneForScript({ folder, repo }: World): Promise<string> {
  const [remote, work] = [join(folder, 'copy.git'), join(folder, 'copy')];
  await git(['clone', '--quiet', '--mirror', repo.remote, remote]);
  const identity = ['-c', 'user.name=Script', '-c', 'user.email=script@example.com'];
  await git(['clone', '--quiet', '--no-local', '--single-branch', ...identity, remote, work]);
  return work;
}

function lander({ api }: World, signal: AbortSignal): Track['land'] {
  const inTurn = pLimit(CONNECTIONS);
  let onEnd: (status: string) => void = () => undefined;
  void (async () => {
    for await (const event of api.events(0, { signal })) {
      if (event.type === 'request' && isFinal(event.status)) onEnd(event.status);
    }
  })();

  return async (branches) => {
    let left = branches.length;
    const landed = new Promise<void>((resolve, reject) => {
      onEnd = (status) =>
        status === 'landed' ? --left || resolve() : reject(new Error(`A change ended as ${status}`));
    });
    await Promise.all([landed, ...branches.map((branch) => inTurn(() => api.submit({ changes: [branch] })))]);
  };
}

/** Runs `work` on `landq up` with `true` as its build, and a repository with `count` one-file branches. */
export async function onTrack<T>(
  count: number,
  files: Files,
  work: (track: Track) => Promise<T>,
  { env, prepare }: { env?: NodeJS.ProcessEnv; prepare?: (world: World) => Promise<void> } = {},
): Promise<T> {
  const world = await World.create({
    files,
    env,
    queue: { buildBudget: 8, pollInterval: '5s', build: { command: 'true' } },
  });
  const over = new AbortController();
  try {
    await rm(join(world.repo.remote, 'hooks'), { recursive: true });
    await prepare?.(world);
    const branches = Array.from({ length: count }, (_, n) => `change-${n}`);
    await world.repo.branchAll(
      Object.fromEntries(branches.map((name, n) => [name, { [`new/${n % 50}/${name}`]: name }])),
    );
    const cwd = await cloneForScript(world);
    await world.start();
    return await work({
      world,
      branches,
      land: lander(world, over.signal),
      landByHand: async (branch) => void (await run('sh', ['-c', BY_HAND, 'sh', branch], { cwd })),
    });
  } finally {
    over.abort();
    await world.destroy();
  }
}
