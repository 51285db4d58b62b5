import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '@landq/testing';
import type { Scene } from '../forge/scene';

/** A build or a validation, as the API shows it. */
export interface Run {
  id: number;
  status: string;
  headSha: string;
  scopes: string[];
  ref: string | null;
  detail: string | null;
}

/** Where a run is in the API, and the name that CI knows it by. */
export interface RunAddress {
  path: string;
  name: string;
}

/** How a test plays one kind of CI. A new kind of CI joins the contract test by giving one to `describeRunner`. */
export interface Kind {
  config(scene: Scene): Record<string, unknown>;
  /** Variables that landq needs for it. */
  env?(): NodeJS.ProcessEnv;
  /** CI starts working on the run. */
  begin(scene: Scene, run: Run, address: RunAddress): Promise<unknown>;
  /** CI finishes the run. */
  finish(scene: Scene, run: Run, address: RunAddress, status: 'passed' | 'failed'): Promise<unknown>;
  /** landq can stop this CI itself, without waiting for it to finish. */
  canBeStopped: boolean;
}

const CHECK = 'ci/contract';
const gateOf = ({ world }: Scene, name: string): string => join(world.folder, `gate-${name}`);
const report = ({ world }: Scene, path: string, status: string): Promise<unknown> =>
  world.api.call(`${path}/result`, { method: 'POST', body: { status } });

export const command: Kind = {
  config(scene) {
    const gate = `"${gateOf(scene, '$LANDQ_BUILD')}"`;
    return { command: `echo started; until [ -e ${gate} ]; do sleep 0.05; done; grep -q passed ${gate}` };
  },
  begin: ({ world }, _, { path }) =>
    waitFor('the command to start', async () => (await world.api.call<{ text: string }>(`${path}/log`)).text),
  async finish(scene, _, { name }, status) {
    writeFileSync(gateOf(scene, 'new'), status);
    renameSync(gateOf(scene, 'new'), gateOf(scene, name));
  },
  canBeStopped: true,
};

export const checks: Kind = {
  config: () => ({ checks: [CHECK] }),
  begin: ({ stage }, { headSha }) => stage.check(headSha, CHECK, 'pending'),
  finish: ({ stage }, { headSha }, _, status) => stage.check(headSha, CHECK, status),
  canBeStopped: false,
};

export const external: Kind = {
  config: () => ({ external: true }),
  begin: (scene, _, { path }) => report(scene, path, 'running'),
  finish: (scene, _, { path }, status) => report(scene, path, status),
  canBeStopped: false,
};
