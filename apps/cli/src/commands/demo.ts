import type { Command } from 'commander';
import { withExample } from '../connect';

export function addDemo(program: Command): void {
  withExample(program.command('demo'), 'landq demo', 'landq demo --agent')
    .description('land good, broken and conflicting changes in a scratch repository, and show them move')
    .option('--agent', 'instead, show a scripted agent fix its own rejected change')
    .action(async (options: { agent?: boolean }) => (await import('../demo/run')).runDemo(options));

  // The package is one file, so the demo's agent is a command of it.
  program
    .command('demo-agent', { hidden: true })
    .action(async () => (await import('../demo/scripted-agent')).runScriptedAgent());
}
