import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { QueueClient } from '@landq/client';
import { isFinal, type QueueEvent } from '@landq/contracts';
import { git } from '@landq/git';
import { readSettings, stopSignal } from '@landq/worker';
import { colourStatus, describeEvent, EXIT, sanitize, table } from '../terminal';
import { AGENTS_CONFIG, showAgentLoop } from './agent-loop';
import { type Narrator, narrator } from './narrator';
import { CHANGES, createShop } from './shop';

const CONFIG =
  'queues:\n  shop:\n    repo: shop.git\n    buildBudget: 4\n    build:\n      command: sh test.sh\n      sandbox: off\n';

export interface DemoOptions {
  agent?: boolean;
  json?: boolean;
}

/** Tells whether an event is the end of a build or of a request. */
function isEnding(event: QueueEvent): boolean {
  if (event.type === 'build') return !['queued', 'running', 'stopping'].includes(event.status);
  return event.type === 'request' && isFinal(event.status);
}

async function landChanges(client: QueueClient, { say, heading }: Narrator): Promise<void> {
  heading('Submitting five branches');
  const inFlight = new Set<string>();
  const rows = [];
  for (const { branch, about } of CHANGES) {
    const { id } = await client.submit({ changes: [branch] });
    inFlight.add(id);
    rows.push([id, branch, about]);
  }
  say(table(rows));

  heading('Each is built on top of those ahead of it, all at once');
  const ids = [...inFlight];
  for await (const event of client.events(0)) {
    if (event.type === 'build' && event.status === 'running') {
      const ahead = (await client.build(event.build)).requests.slice(0, -1);
      say(`${describeEvent(event)} on ${['main', ...ahead].join(' + ')}`);
    } else if (isEnding(event)) {
      say(describeEvent(event));
    }
    if (event.type === 'request' && isFinal(event.status)) inFlight.delete(event.request);
    if (inFlight.size === 0) break;
  }

  heading('Results');
  const requests = await Promise.all(ids.map(client.request));
  for (const [index, { id, status, reason }] of requests.entries()) {
    const { branch, shouldLand } = CHANGES[index] ?? {};
    const why =
      status === 'landed'
        ? ''
        : ` (${reason?.kind})\n    ${sanitize(reason?.message ?? '').replaceAll('\n', '\n    ')}`;
    say(`${id} ${branch} ${colourStatus(status)}${why}`);
    if (status !== (shouldLand ? 'landed' : 'rejected')) process.exitCode = EXIT.fault;
  }
}

async function runScenario(client: QueueClient, remote: string, { agent, json }: DemoOptions): Promise<void> {
  const { say, heading } = narrator(json);
  if (agent) {
    heading('An agent fixes its own rejected change');
    say(
      'The agent is scripted: no model runs. Its process, its clone, the protocols and the builds are real.\n',
    );
  }
  await (agent ? showAgentLoop(client, say) : landChanges(client, { say, heading }));

  heading('git log main');
  say(await git([`--git-dir=${remote}`, 'log', '--oneline', '--no-color', 'main']));
  if (json) console.log(JSON.stringify((await client.requests()).items.reverse(), null, 2));
}

/** Nothing in the demo is faked: it starts private servers and every worker, and runs git and the tests. */
export async function runDemo(options: DemoOptions): Promise<void> {
  const { say } = narrator(options.json);
  const folder = await mkdtemp(join(tmpdir(), 'landq-demo-'));
  const interrupted = stopSignal().then(() => void (process.exitCode = EXIT.unsuccessful));
  try {
    say('Making a scratch repository, and starting landq with private MySQL and Redis servers.');
    const remote = await createShop(folder);
    await writeFile(join(folder, 'landq.yaml'), options.agent ? CONFIG + AGENTS_CONFIG : CONFIG);
    const token = randomUUID();
    // Nothing is taken from the environment, so the demo cannot touch a real queue's servers.
    const settings = readSettings({
      LANDQ_CONFIG: join(folder, 'landq.yaml'),
      LANDQ_DATA_DIR: join(folder, 'data'),
      LANDQ_PORT: '0',
      LANDQ_TOKEN: token,
      LANDQ_LOG_LEVEL: 'warn',
    });
    const { chooseApps, withApps } = await import('@landq/host');
    await withApps(chooseApps(), settings, (url) =>
      Promise.race([runScenario(new QueueClient({ url, token }, 'shop'), remote, options), interrupted]),
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
