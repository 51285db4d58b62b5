import type { Command } from 'commander';
import { clientCommand, type ClientOptions, wholeNumber, withExample } from '../connect';

import type * as Actions from '../agent/actions';

/** Imports an action only when it runs, so that other commands do not load the WebSocket library. */
const action =
  <Name extends keyof typeof Actions>(name: Name) =>
  async (...args: unknown[]): Promise<void> =>
    ((await import('../agent/actions'))[name] as (...given: unknown[]) => Promise<void>)(...args);

const WAIT_OPTION = ['--wait', 'print the reply as it comes; exit 1 if the turn fails'] as const;

function addMessageCommands(agent: Command): void {
  clientCommand(
    agent,
    'send <agent> <message>',
    'send a message, which waits in its queue if the agent is busy',
    'landq agent send fixer "Add a cart, and land it" --wait',
    'landq agent send fixer - < task.md',
  )
    .option(...WAIT_OPTION)
    .option('--interrupt', 'cancel its turn, and go ahead of its queue')
    .option('--message-id <id>', 'a repeat with the same ID is delivered once')
    .option('--metadata <json>', 'an object that is kept with the message')
    .action(action('send'));

  clientCommand(
    agent,
    'queue <agent> [message]',
    "show an agent's queue, add a message to it, or change it",
    'landq agent queue fixer',
    'landq agent queue fixer "Then update the docs"',
    'landq agent queue fixer --edit 5f0c "Then update the README"',
  )
    .option('--edit <id>', 'replace the text of this entry; the start of an ID will do')
    .option('--remove <id>', 'take this entry out')
    .option('--now <id>', 'deliver this entry at once, as an interrupt')
    .action(action('queue'));

  clientCommand(
    agent,
    'answer <agent> [answer...]',
    'answer its questions, one answer each; with none, show them',
    'landq agent answer fixer "Round down"',
  )
    .option(...WAIT_OPTION)
    .option('--dismiss', 'tell it that no answer is coming')
    .action(action('answer'));
}

export function addAgent(program: Command): void {
  const agent = withExample(program.command('agent'), 'landq agent create claude --name fixer').description(
    'run coding agents and talk to them; an agent goes by its ID, number or name',
  );

  clientCommand(agent, 'create <provider>', 'make an agent', 'landq agent create claude --name fixer')
    .option('--name <name>', 'default: the provider and a number')
    .option('--idempotency-key <key>', 'a repeat with the same key gives the first agent')
    .action(action('create'));
  clientCommand(agent, 'list', 'list the agents, with those that need a person first', 'landq agent list')
    .option('--search <words>', 'by name, provider or status')
    .action(action('list'));
  addMessageCommands(agent);
  clientCommand(agent, 'log <agent>', 'print its transcript', 'landq agent log fixer --follow')
    .option('--limit <n>', 'how many of the latest rows', wholeNumber, 50)
    .option('--full', 'unfold the output of its commands, its diffs and its plans')
    .option('--follow', 'go on printing rows as they are stored; with --json, one a line')
    .action(action('log'));
  clientCommand(
    agent,
    'permit <agent> [request]',
    'allow a permission request; with none, show them',
    'landq agent permit fixer',
    'landq agent permit fixer 5f0c --refuse',
  )
    .option('--refuse', 'refuse it instead')
    .action(action('permit'));
  clientCommand(agent, 'rename <agent> <name>', 'give it another name', 'landq agent rename 3 fixer').action(
    action('rename'),
  );
  clientCommand(
    agent,
    'delete <agent>',
    'end its processes, and remove it with its clone and transcript',
    'landq agent delete fixer',
  )
    .option('--cancel-requests', 'also cancel its requests in flight, which otherwise go on')
    .action(action('remove'));
  clientCommand(
    agent,
    'stop <agent>',
    'cancel its turn, and wait until its processes have ended',
    'landq agent stop fixer',
  ).action(action('stop'));
  clientCommand(
    agent,
    'retry <agent>',
    'deliver again what a failure held, or else what a stop held',
    'landq agent retry fixer',
  ).action(action('retry'));

  clientCommand(
    program,
    'mcp',
    "serve landq's MCP tools over stdio, to an agent that you run yourself",
    'LANDQ_URL=https://landq.example.com LANDQ_TOKEN=... landq mcp --queue main',
  ).action(async (options: ClientOptions) => (await import('../agent/mcp')).serveMcp(options));
}
