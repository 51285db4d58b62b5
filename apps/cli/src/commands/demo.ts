import type { Command } from 'commander';
import { withExample } from '../connect';
import type { DemoOptions } from '../demo/demo';

export function addDemo(program: Command): void {
  withExample(program.command('demo'), 'landq demo', 'landq demo --agent')
    .description('land good, broken and conflicting changes in a scratch repository, and show them move')
    .option('--agent', 'instead, show a scripted agent fix its own rejected change')
    .option('--json', 'print the ended requests as JSON, and the rest on stderr')
    .action(async (options: DemoOptions) => (await import('../demo/demo')).runDemo(options));

  // landq ships as one file, so the demo starts its agent by running this hidden command.
  program
    .command('demo-agent', { hidden: true })
    .action(async () => (await import('../demo/scripted-agent')).runScriptedAgent());
}
