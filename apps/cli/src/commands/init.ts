import type { Command } from 'commander';
import { withExample } from '../connect';
import type { InitOptions } from '../init/init';

export function addInit(program: Command): void {
  withExample(program.command('init'), 'landq init', "landq init --remote upstream --command 'make check'")
    .description('write landq.yaml for this repository, from its remote, default branch and tests')
    .option('--remote <name>', 'default: origin, or the only one')
    .option('--command <command>', 'the build command, instead of the one that is found')
    .option('--force', 'replace landq.yaml and landq.schema.json')
    .option('--schema', "only print the config's JSON Schema")
    .action(async (options: InitOptions) => (await import('../init/init')).init(options));
}
