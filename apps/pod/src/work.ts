import { join } from 'node:path';
import { type Assignment, execute, type ExecutorPort, type Outcome } from '@landq/executor';
import { messageOf } from '@landq/faults';
import {
  type Access,
  checkOutArchive,
  downloadEnv,
  isUnfitTree,
  type WorkArea,
  Workspace,
} from '@landq/sandbox';
import type { Gateway } from './gateway';
import { PodSetups } from './setups';

type Output = Pick<ExecutorPort, 'signal' | 'log' | 'sayWaitingFor'>;

export const asBytes = (content: Buffer): Blob =>
  new Blob([new Uint8Array(content)], { type: 'application/octet-stream' });

function accessOf({ env, secrets, isTrusted, origin }: Assignment): Access {
  const values = Object.entries(secrets).map(([name, variable]) => [name, process.env[variable]]);
  return {
    sandbox: 'container',
    env,
    secrets: Object.fromEntries(values.filter(([, value]) => value)),
    readable: [],
    writable: [],
    hostPorts: [],
    isTrusted,
    origin,
  };
}

/** This is the pod's side of the executor's port. */
async function run(
  gateway: Gateway,
  assignment: Assignment,
  area: WorkArea,
  output: Output,
): Promise<Outcome> {
  const userEnv = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith('LANDQ_')),
  );
  const host = { area, hidden: [], configFolder: area.dir, userEnv };
  const workspace = await Workspace.create(host, accessOf(assignment));
  const setups = await new PodSetups(gateway, assignment, area.dir).prepare(workspace, output);

  const repository = join(area.dir, 'repository.tar');
  await gateway.download('/repository', repository);
  async function checkOut(empty: Workspace): Promise<Workspace> {
    await checkOutArchive(repository, assignment.candidate.head, empty.dir);
    return empty;
  }

  return execute(assignment.task, await checkOut(workspace), {
    ...output,
    setups,
    checkOut: async () => checkOut(await workspace.createSibling()),
    async keepArtifacts(files) {
      await gateway.call('DELETE', '/artifacts');
      let count = 0;
      for await (const { path, content } of files) {
        const query = new URLSearchParams({ file: String(++count), path });
        await gateway.call('PUT', `/artifacts?${query}`, asBytes(content));
      }
    },
    downloadEnv: async () => downloadEnv(userEnv, assignment.origin),
    triage: (failed) => gateway.call('POST', '/triage', failed),
  });
}

/** Carries out an assignment. A fault that is not the commit's gives no verdict. */
export const work = (...args: Parameters<typeof run>): Promise<Outcome> =>
  run(...args).catch((error: unknown) => ({
    ending: isUnfitTree(error)
      ? { status: 'failed', detail: messageOf(error), wasDisturbed: false }
      : { status: 'no-verdict', detail: `its pod could not run it: ${messageOf(error)}` },
  }));
