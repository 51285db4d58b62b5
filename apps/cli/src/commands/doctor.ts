import type { Command } from 'commander';
import { withExample } from '../connect';
import type { DoctorOptions } from '../doctor/doctor';

export function addDoctor(program: Command): void {
  withExample(program.command('doctor'), 'landq doctor', 'landq doctor --queue main --no-probe')
    .description('check the config, the remote, the forge, CI and agents, and print the fix for each problem')
    .option('--config <file>', 'default: landq.yaml')
    .option('--queue <name>', 'default: every queue')
    .option(
      '--no-probe',
      "do not push a commit to a branch under landq/ to see how it is taken, and call no agent's model",
    )
    .option('--json', 'print JSON')
    .action(async (options: DoctorOptions) => (await import('../doctor/doctor')).doctor(options));
}
