import { setTimeout as delay } from 'node:timers/promises';
import { GitHubStage, playsOn } from '@landq/e2e/forge';
import { waitFor } from '@landq/testing';

const QUEUED = 50;
const PUSH_GAP_MS = 36_000;
const PUSHES = 8;

/** Counts the calls to the GitHub double in real time, at the default `pollInterval` and with no webhooks. */
export const benchCalls = playsOn(GitHubStage.create)({ queue: { pollInterval: '5s' } }, async (scene) => {
  const { world, stage } = scene;
  const { limits, calls } = stage.double;
  limits.minuteMs = 60_000;
  await stage.protect({ approvals: 1 });

  const inLine: string[] = [];
  const held: string[] = [];
  async function submit(name: string, approved: boolean): Promise<void> {
    const pull = await scene.open(name);
    if (approved) await stage.review(pull, 'bob');
    (approved ? inLine : held).push(await world.submit(`#${pull}`));
  }
  for (let n = 0; n < QUEUED; n++) await submit(`queued-${n}`, n % 2 === 0);
  const isIdle = (): boolean => calls.slice(-60).every(({ status }) => status === 304);
  await waitFor('landq to have written to each pull request', isIdle, 600_000);

  async function measure(what: string, push: (n: number) => Promise<void>): Promise<void> {
    const [counted, began] = [limits.counted, Date.now()];
    for (let n = 0; n < PUSHES; n++) await Promise.all([push(n), delay(PUSH_GAP_MS)]);
    const hourly = ((limits.counted - counted) * 3_600_000) / (Date.now() - began);
    console.log(
      `${QUEUED} queued, ${what}: ${hourly.toFixed(0)} counted calls an hour (target: under 1,500)`,
    );
  }
  await measure('100 pushes an hour to other branches', async (n) => {
    await world.repo.commit('elsewhere', { 'notes.txt': String(n) });
    await stage.pushed();
  });
  await measure('100 landings an hour', async () => void (await world.ci.pass(inLine.shift() ?? '')));
  console.log(`Calls refused by the secondary limit: ${limits.refusedAsTooFast}`);
  for (const id of [...inLine, ...held].reverse()) await world.api.cancel(id);
});
