import { join } from 'node:path';
import type { RequestView } from '@landq/contracts';
import { Landq } from '../support/landq';
import type { Facts } from '../support/pin';
import type { Site } from '../support/site';
import { schemaFacts } from './shapes';
import { listOf } from './stored';

async function printedBy(checkout: string, args: string[], env = {}): Promise<Facts> {
  const landq = new Landq(join(checkout, 'dist/landq.js'), args, checkout, env);
  if ((await landq.exitCode) !== 0) throw new Error(landq.log);
  return JSON.parse(landq.stdout) as Facts;
}

export const readCommands = (checkout: string): Promise<Facts> =>
  printedBy(checkout, [], {
    NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, 'print-commands.js'))}`,
  });

export async function readConfigKeys(checkout: string): Promise<Facts> {
  return schemaFacts(await printedBy(checkout, ['init', '--schema']), 'input') as Facts;
}

/** The exit codes of commands on stored requests, and the output that scripts read. */
export async function readExitCodes(site: Site): Promise<Facts> {
  const requests = await listOf<RequestView>(site.api('main'), '/requests');
  const first = (wanted: string): string => String(requests.find(({ status }) => status === wanted)?.id);
  const calls = [
    ...['landed', 'rejected', 'error'].map((status) => `watch ${first(status)} --json`),
    'green --queue main',
    'green --queue signed',
    'status main/999',
    'status --unknown-flag',
    'whoami --json',
    'activity --queue main --json',
    'bump main/1 5',
    'revert main/999',
    'unfreeze 999 --queue main',
  ];

  const facts: Facts = {};
  for (const call of calls) {
    const landq = new Landq(site.cliFile, call.split(' '), site.folder, site.clientEnv);
    const code = await landq.exitCode;
    facts[call] = {
      code,
      stdout: call.endsWith('--json') ? (JSON.parse(landq.stdout) as unknown) : landq.stdout,
    };
  }
  return facts;
}
