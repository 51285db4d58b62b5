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
import { colours, eventLine, plain, table, tinted } from '../output';
import { AGENTS, showAgentLoop } from './agent-loop';
import { CHANGES, createShop } from './shop';

const CONFIG =
  'queues:\n  shop:\n    repo: shop.git\n    buildBudget: 4\n    build:\n      command: sh test.sh\n';

const heading = (text: string): void => console.log(`\n${colours.bold(text)}`);

async function landChanges(client: QueueClient): Promise<void> {
  heading('Submitting five branches');
  const open = new Set<string>();
  const rows = [];
  for (const { branch, about } of CHANGES) {
    const { id } = await client.submit({ changes: [branch] });
    open.add(id);
    rows.push([id, branch, about]);
  }
  console.log(table(rows));

  heading('Each is built on top of those ahead of it, all at once');
  const ids = [...open];
  for await (const event of client.events(0)) {
    if (event.type === 'build' && event.status === 'running') {
      const beneath = (await client.build(event.build)).requests.slice(0, -1);
      console.log(`${eventLine(event)} on ${['main', ...beneath].join(' + ')}`);
    } else if (
      event.type === 'build'
        ? !['queued', 'stopping'].includes(event.status)
        : 'status' in event && isFinal(event.status)
    ) {
      console.log(eventLine(event));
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
    console.log(`${id} ${branch} ${tinted(status)}${why}`);
    if (status !== (shouldLand ? 'landed' : 'rejected')) process.exitCode = EXIT.fault;
  }
}

async function play(client: QueueClient, remote: string, agent?: boolean): Promise<void> {
  if (agent) {
    heading('An agent fixes its own rejected change');
    console.log(
      'The agent is scripted: no model runs. Its process, its clone, the protocols and the builds are real.\n',
    );
  }
  await (agent ? showAgentLoop(client) : landChanges(client));

  heading('git log main');
  console.log(await git([`--git-dir=${remote}`, 'log', '--oneline', '--no-color', 'main']));
}

/** The real thing throughout: private servers, every worker, real git and real test runs. */
export async function runDemo({ agent }: { agent?: boolean }): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'landq-demo-'));
  const interrupted = stopSignal().then(() => void (process.exitCode = EXIT.didNotLand));
  try {
    console.log('Making a scratch repository, and starting landq with private MySQL and Redis servers.');
    const remote = await createShop(folder);
    await writeFile(join(folder, 'landq.yaml'), agent ? CONFIG + AGENTS : CONFIG);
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
      Promise.race([play(new QueueClient({ url, token }, 'shop'), remote, agent), interrupted]),
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
