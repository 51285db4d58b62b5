import type { UpOptions } from '@landq/host';
import type { Command } from 'commander';
import { wholeNumber, withExample } from '../connect';

export function addUp(program: Command): void {
  withExample(program.command('up'), 'landq up --config landq.yaml --port 7420')
    .description(
      'run every app in one process, on private servers unless LANDQ_MYSQL_URL and LANDQ_REDIS_URL are set',
    )
    .option('--config <file>', 'default: landq.yaml')
    .option('--data-dir <folder>', 'default: .landq')
    .option('--port <port>', 'default: 7420; 0 takes any free one', wholeNumber)
    .option('--host <address>', 'default: 127.0.0.1')
    .option('--only <apps>', 'only these apps, with commas between')
    .option('--no-link', 'print no sign-in link for the dashboard')
    .action(async (options: UpOptions) => (await import('@landq/host')).up(options));
}
