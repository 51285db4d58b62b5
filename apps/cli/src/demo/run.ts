import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { QueueClient } from '@landq/client';
import { isFinal } from '@landq/contracts';
import { git } from '@landq/git';
import { readSettings, stopSignal } from '@landq/worker';
import { EXIT } from '../exit';
import { chooseApps } from '../host/apps';
import { whileUp } from '../host/up';
import { eventLine, plain, table, tinted } from '../output';
import { AGENTS, showAgentLoop } from './agent-loop';
import { narrator, type Narrator } from './narrator';
import { CHANGES, createShop } from './shop';

const CONFIG =
  'queues:\n  shop:\n    repo: shop.git\n    buildBudget: 4\n    build:\n      command: sh test.sh\n';

export interface DemoOptions {
  agent?: boolean;
  json?: boolean;
}

async function landChanges(client: QueueClient, { say, heading }: Narrator): Promise<void> {
  heading('Submitting five branches');
  const open = new Set<string>();
  const rows = [];
  for (const { branch, about } of CHANGES) {
    const { id } = await client.submit({ changes: [branch] });
    open.add(id);
    rows.push([id, branch, about]);
  }
  say(table(rows));

  heading('Each is built on top of those ahead of it, all at once');
  const ids = [...open];
  for await (const event of client.events(0)) {
    if (event.type === 'build' && event.status === 'running') {
      const beneath = (await client.build(event.build)).requests.slice(0, -1);
      say(`${eventLine(event)} on ${['main', ...beneath].join(' + ')}`);
    } else if (
      event.type === 'build'
        ? !['queued', 'stopping'].includes(event.status)
        : 'status' in event && isFinal(event.status)
    ) {
      say(eventLine(event));
    }
    if (event.type === 'request' && isFinal(event.status)) open.delete(event.request);
    if (open.size === 0) break;
  }

  heading('Results');
  for (const [index, { id, status, reason }] of (await Promise.all(ids.map(client.request))).entries()) {
    const { branch, shouldLand } = CHANGES[index] ?? {};
    const why =
      status === 'landed'
        ? ''
        : ` (${reason?.kind})\n    ${plain(reason?.message ?? '').replaceAll('\n', '\n    ')}`;
    say(`${id} ${branch} ${tinted(status)}${why}`);
    if (status !== (shouldLand ? 'landed' : 'rejected')) process.exitCode = EXIT.fault;
  }
}

async function play(client: QueueClient, remote: string, { agent, json }: DemoOptions): Promise<void> {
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

/** The real thing throughout: private servers, every worker, real git and real test runs. */
export async function runDemo(options: DemoOptions): Promise<void> {
  const { say } = narrator(options.json);
  const folder = await mkdtemp(join(tmpdir(), 'landq-demo-'));
  const interrupted = stopSignal().then(() => void (process.exitCode = EXIT.didNotLand));
  try {
    say('Making a scratch repository, and starting landq with private MySQL and Redis servers.');
    const remote = await createShop(folder);
    await writeFile(join(folder, 'landq.yaml'), options.agent ? CONFIG + AGENTS : CONFIG);
    const token = randomUUID();
    // Nothing is taken from the environment, so the demo cannot touch a real queue's servers.
    const settings = readSettings({
      LANDQ_CONFIG: join(folder, 'landq.yaml'),
      LANDQ_DATA_DIR: join(folder, 'data'),
      LANDQ_PORT: '0',
      LANDQ_TOKEN: token,
      LANDQ_LOG_LEVEL: 'warn',
    });
    await whileUp(chooseApps(), settings, (url) =>
      Promise.race([play(new QueueClient({ url, token }, 'shop'), remote, options), interrupted]),
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
