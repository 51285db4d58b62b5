import type { UpOptions } from '@landq/host';
import type { Command } from 'commander';
import { wholeNumber, withExample } from '../connect';
import type { DemoOptions } from '../demo/demo';
import type { DoctorOptions } from '../doctor/doctor';
import type { InitOptions } from '../init/init';

/** Adds the commands that set landq up and run it. They talk to no running landq. */
export function addLocalCommands(program: Command): void {
  withExample(program.command('demo'), 'landq demo', 'landq demo --agent')
    .description('land good, broken and conflicting changes in a scratch repository, and show them move')
    .option('--agent', 'instead, show a scripted agent fix its own rejected change')
    .option('--json', 'print the ended requests as JSON, and the rest on stderr')
    .action(async (options: DemoOptions) => (await import('../demo/demo')).runDemo(options));

  // landq ships as one file, so the demo starts its agent by running this hidden command.
  program
    .command('demo-agent', { hidden: true })
    .action(async () => (await import('../demo/scripted-agent')).runScriptedAgent());

  withExample(program.command('init'), 'landq init', "landq init --remote upstream --command 'make check'")
    .description('write landq.yaml for this repository, from what its CI or its scripts run, and prove it')
    .option('--remote <name>', 'default: origin, or the only one')
    .option('--command <command>', 'the build command, instead of the jobs that are found')
    .option('--forge', 'take pull requests from the GitHub or Gitea that the remote is on')
    .option('--no-verify', 'do not run the jobs to see that they pass and can fail')
    .option('--force', 'replace landq.yaml and landq.schema.json')
    .option('--schema', "only print the config's JSON Schema")
    .action(async (options: InitOptions) => (await import('../init/init')).init(options));

  withExample(program.command('doctor'), 'landq doctor --build', 'landq doctor --queue main --no-probe')
    .description('check the config, the remote, the forge, CI and agents, and print the fix for each problem')
    .option('--config <file>', 'default: landq.yaml')
    .option('--queue <name>', 'default: every queue')
    .option(
      '--build',
      'also run the jobs on the target, and on broken copies of it to see that they can fail',
    )
    .option(
      '--no-probe',
      "do not push a commit to a branch under landq/ to see how it is taken, and call no agent's model",
    )
    .option('--json', 'print JSON')
    .action(async (options: DoctorOptions) => (await import('../doctor/doctor')).doctor(options));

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
