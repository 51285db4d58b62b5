import { execFileSync } from 'node:child_process';
import type { World } from '@landq/e2e';
import { getRequest, hashOf, insertRequestChanges, insertRequests } from '@landq/storage';
import { median, report, timed } from './measure';
import { onTrack, type Track, tree } from './track';

const WARM_UP = 5;
const SAMPLES = 21;
const PAST_REQUESTS = 100_000;

/** landq and the script take turns, so that both meet the same machine. Each starts with landq idle. */
async function oneAtATime({ world, branches, land, landByHand }: Track): Promise<[number, number]> {
  const samples: [number, number][] = [];
  for (const branch of branches) {
    const own = await timed(() => land([branch]));
    await world.quiet();
    samples.push([own, await timed(() => landByHand(branch))]);
  }
  const kept = samples.slice(WARM_UP);
  return [median(kept.map(([own]) => own)), median(kept.map(([, script]) => script))];
}

export async function benchOneChange(): Promise<void> {
  report(
    'One change',
    'ms',
    ...(await onTrack(WARM_UP + SAMPLES, tree(100), oneAtATime)),
    'at most 3, goal 1.5',
  );
}

export function benchBurst(): Promise<void> {
  return onTrack(WARM_UP + 100, tree(100), async ({ branches, land, landByHand }) => {
    const warmUp = branches.splice(0, WARM_UP);
    await land(warmUp);
    for (const branch of warmUp) await landByHand(branch);

    const own = await timed(() => land(branches));
    const script = await timed(async () => {
      for (const branch of branches) await landByHand(branch);
    });
    report('100 changes at once', 'ms', own, script, 'at most 1.2, goal 0.5');
  });
}

function crowd(count: number): Promise<{ ms: number; megabytes: number }> {
  return onTrack(count, tree(100), async ({ world, branches, land }) => {
    const pid = String(world.processes.get('up')?.pid);
    let megabytes = 0;
    const look = (): void => {
      megabytes = Math.max(megabytes, Number(execFileSync('ps', ['-o', 'rss=', '-p', pid])) / 1024);
    };
    const looking = setInterval(look, 250);
    const ms = await timed(() => land(branches)).finally(() => clearInterval(looking));
    return { ms, megabytes };
  });
}

export async function benchCrowd(): Promise<void> {
  const [few, many] = [await crowd(200), await crowd(2_000)];
  report('2,000 changes at once, against 200', 'ms', many.ms, few.ms, 'at most 12, goal 10');
  report('Peak memory of landq up, likewise', 'MB', many.megabytes, few.megabytes, 'under 400 MB');
}

/** Copies of one request that really landed, each with its own SHA and ref. */
async function storePastRequests({ store: { db } }: World): Promise<void> {
  const first = await getRequest(db, 'main', 1);
  for (let from = 2; from <= PAST_REQUESTS; from += 1_000) {
    const copies = Array.from({ length: 1_000 }, (_, at) => from + at).map((n) => ({
      ...first,
      n,
      shasHash: hashOf([n]),
      changes: [{ ref: `past-${n}`, fullRef: `refs/heads/past-${n}`, sha: hashOf(n) }],
    }));
    await insertRequests(db, copies);
    await insertRequestChanges(db, copies);
  }
  await db.run(
    "UPDATE queues SET last_request = (SELECT MAX(n) FROM requests WHERE queue = 'main') WHERE name = 'main'",
  );
}

export function benchLargeRepository(): Promise<void> {
  return onTrack(1 + WARM_UP + SAMPLES, tree(50_000), async (track) => {
    await track.land(track.branches.splice(0, 1));
    await storePastRequests(track.world);
    report(
      'One change, 50,000 files, 100,000 past requests',
      'ms',
      ...(await oneAtATime(track)),
      'at most 1.5, goal 0.5',
    );
  });
}
