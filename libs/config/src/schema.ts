import { QueueName, Strategy } from '@landq/contracts';
import { z } from 'zod';
import { Agents } from './agents';
import { Build, Verify } from './ci';
import { Forge, webAddress } from './forge';
import { Freezes } from './freezes';
import { SignIn } from './sign-in';
import { branchName, duration, exactlyOneOf, list, named, oneOf, section, text, wholeNumber } from './values';
import { Webhooks } from './webhooks';

const ScopeName = z
  .string()
  .regex(/^[^,*\s]{1,200}$/, 'a scope name is up to 200 characters, with no comma, "*" or space');

const Scopes = z.union([
  oneOf(['all', 'nx', 'workspaces']),
  section({
    paths: named(ScopeName, list(text('a glob'), 'globs')).optional(),
    command: text('a shell command').optional(),
  })
    .refine(...exactlyOneOf<{ paths?: object; command?: string }>('paths', 'command'))
    .transform(({ paths, command }) => (paths ? { paths } : { command: String(command) })),
]);

const Queue = section({
  repo: text('a git URL or path').describe('Any git URL, or a path from this file'),
  target: branchName().optional().describe("Default: the remote's default branch"),
  strategy: oneOf(Strategy.options as [Strategy, ...Strategy[]]).default('squash'),
  buildBudget: wholeNumber(1, 10_000).default(4).describe('Builds at once'),
  maxChangesPerBuild: wholeNumber(1, 100).default(1).describe('How many requests may share a build'),
  build: Build,
  scopes: Scopes.default('all'),
  forge: Forge.optional().describe('Lets changes be pull requests'),
  verify: Verify.optional().describe('Validates the target after landing'),
  freezes: Freezes.optional().describe('Times of the week when nothing lands'),
  webhooks: Webhooks.optional().describe('Who is told of landings, rejections and verdicts'),
  committer: section({ name: text('a name'), email: text('an address') }).default({
    name: 'landq',
    email: 'landq@localhost',
  }),
  sign: section({
    format: oneOf(['ssh', 'openpgp', 'x509']).default('ssh'),
    key: text("the private key's path for ssh, or else its ID"),
  }).optional(),
  pollInterval: duration().prefault('5s').describe('How often the remote and the forge are read'),
  remoteTimeout: duration()
    .prefault('2m')
    .describe('How long the remote may take to answer; a fetch gets ten times that'),
})
  .refine(({ build, forge }) => forge || !build.checks, {
    path: ['build', 'checks'],
    error: 'needs a "forge" to read them from',
  })
  .refine(({ verify, forge }) => forge || !verify?.checks, {
    path: ['verify', 'checks'],
    error: 'needs a "forge" to read them from',
  })
  .refine(({ forge, verify }) => !forge?.pullsOnly || verify?.onRed !== 'revert', {
    path: ['forge', 'pullsOnly'],
    error: 'would refuse the reverts of "verify.onRed: revert", which are not pull requests',
  });

export const ConfigFile = section({
  publicUrl: webAddress("landq's address, such as https://landq.example.com")
    .optional()
    .describe('Where people reach the dashboard, for links'),
  signIn: SignIn.optional().describe('Lets people sign in as themselves'),
  queues: named(QueueName, Queue).refine(
    (queues) => Object.keys(queues).length > 0,
    'needs at least one queue',
  ),
  agents: Agents.optional().describe('The coding agents that landq may host'),
  keep: section({
    messages: duration().prefault('24h').describe('How long a consumed message still deduplicates'),
    logs: duration()
      .prefault('14d')
      .describe('How long the logs, events and builds of ended requests are kept'),
  }).prefault({}),
});

export type { ForgeConfig } from './forge';
export type Config = z.infer<typeof ConfigFile>;
export type QueueConfig = z.infer<typeof Queue>;
