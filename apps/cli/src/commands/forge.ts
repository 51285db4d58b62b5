import type { Command } from 'commander';
import { wholeNumber, withExample } from '../connect';
import type { CreateAppOptions } from '../github-app/create-app';
import type { RehearsalOptions } from '../rehearsal/rehearse';

/** Adds the commands that set a forge up. They talk to no running landq. */
export function addForgeCommands(program: Command): void {
  const github = withExample(program.command('github'), 'landq github create-app').description(
    'set landq up on GitHub',
  );
  withExample(
    github.command('create-app'),
    'landq github create-app',
    'landq github create-app --name acme-queue --no-open',
  )
    .description("register a GitHub App in the browser, store its key, and put it in a queue's config")
    .option('--config <file>', 'default: landq.yaml')
    .option('--queue <name>', 'default: the first')
    .option('--name <name>', "the App's name; default: landq-OWNER")
    .option(
      '--port <port>',
      'the loopback port that the browser comes back to; default: any free one',
      wholeNumber,
    )
    .option('--no-open', 'only print the address, and start no browser')
    .option('--no-probe', 'let doctor push no commit')
    .action(async (options: CreateAppOptions) =>
      (await import('../github-app/create-app')).createApp(options),
    );

  withExample(
    program.command('rehearse'),
    'landq rehearse acme/scratch',
    'landq rehearse acme/scratch --token-env ADMIN_TOKEN',
  )
    .description(
      "land pull requests in a scratch repository on a queue's forge, and print which of landq's assumptions held",
    )
    .argument('<repository>', 'OWNER/NAME of a repository that nobody needs')
    .option('--config <file>', 'default: landq.yaml')
    .option('--queue <name>', 'whose forge and credentials to use; default: the first')
    .option('--token-env <name>', "a variable with a token to use instead, such as an admin's")
    .option('--patience <seconds>', 'how long each step may take; default: 120', wholeNumber)
    .option('--yes', 'do not ask before writing')
    .option('--json', 'print JSON')
    .action(async (repository: string, options: RehearsalOptions) =>
      (await import('../rehearsal/rehearse')).rehearse(repository, options),
    );
}
