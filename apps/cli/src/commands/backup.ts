import type { DatabaseOptions, RestoreOptions } from '@landq/host';
import type { Command } from 'commander';
import { withExample } from '../connect';

const DATA_DIR_OPTION = [
  '--data-dir <folder>',
  'default: .landq. With LANDQ_MYSQL_URL, that database is used',
] as const;

export function addBackup(program: Command): void {
  withExample(program.command('backup <file>'), 'landq backup landq.backup')
    .description('write all that landq has stored to a file, as of one moment; landq may be running')
    .option(...DATA_DIR_OPTION)
    .action(async (file: string, options: DatabaseOptions) =>
      (await import('@landq/host')).backup(file, options),
    );

  withExample(program.command('restore <file>'), 'landq restore landq.backup')
    .description('replace all that landq has stored with a backup; running workers start again by themselves')
    .option(...DATA_DIR_OPTION)
    .option('--config <file>', 'default: landq.yaml. It is read only for a backup of an earlier release')
    .option('--keep-tokens', 'bring tokens back even if landq cannot know whether they were revoked')
    .action(async (file: string, options: RestoreOptions) =>
      (await import('@landq/host')).restore(file, options),
    );
}
