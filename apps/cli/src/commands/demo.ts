import type { Command } from 'commander';
import { withExample } from '../connect';

export function addDemo(program: Command): void {
  withExample(program.command('demo'), 'landq demo')
    .description('land good, broken and conflicting changes in a scratch repository, and show them move')
    .action(async () => (await import('../demo/run')).runDemo());
}
