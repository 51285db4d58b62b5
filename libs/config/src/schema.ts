import { DEFAULT_RESULT_AGE_HOURS, QueueName, Strategy } from '@landq/contracts';
import { z } from 'zod';
import { Agents } from './agents';
import { Build, type CiConfig, Verify } from './ci';
import { Forge, webAddress } from './forge';
import { Freezes } from './freezes';
import { SignIn } from './sign-in';
import {
  branchName,
  duration,
  exactlyOneOf,
  flag,
  list,
  named,
  nearest,
  oneOf,
  ScopeName,
  section,
  text,
  wholeNumber,
} from './values';
import { Webhooks } from './webhooks';

const Scopes = z.union([
  oneOf(['all', 'nx', 'workspaces']),
  section({
    paths: named(ScopeName, list(text('a glob'), 'globs')).optional(),
    command: text('a shell command').optional(),
  })
    .refine(...exactlyOneOf<{ paths?: object; command?: string }>('paths', 'command'))
    .transform(({ paths, command }) => (paths ? { paths } : { command: String(command) })),
]);

interface Served {
  build: CiConfig;
  verify?: CiConfig;
  scopes: z.infer<typeof Scopes>;
  forge?: unknown;
}

/** A job's checks need a forge, and its scopes must be the queue's. A mistyped one would keep the job from running. */
function refuseUnservedJobs(queue: Served, context: z.RefinementCtx): void {
  const refuse = (message: string, ...path: string[]): void =>
    context.addIssue({ code: 'custom', path, message });
  const listed = typeof queue.scopes === 'object' && queue.scopes.paths && Object.keys(queue.scopes.paths);
  for (const key of ['build', 'verify'] as const) {
    if (queue[key]?.checks && !queue.forge) refuse('needs a "forge" to read them from', key, 'checks');
    for (const [name, { checks, scopes = [] }] of Object.entries(queue[key]?.jobs ?? {})) {
      const path = [key, 'jobs', name];
      if (checks && !queue.forge) refuse('needs a "forge" to read them from', ...path, 'checks');
      if (scopes.length > 0 && queue.scopes === 'all')
        refuse('needs the queue to have "scopes", which say what a change affects', ...path, 'scopes');
      const unknown = listed && scopes.find((scope) => !listed.includes(scope));
      if (unknown)
        refuse(`names no scope "${unknown}"; did you mean "${nearest(unknown, listed)}"?`, ...path, 'scopes');
    }
  }
}

const COMMITTER = { name: 'landq', email: 'landq@localhost' };

const Queue = section({
  repo: text('a git URL or path').describe('Any git URL, or a path from this file'),
  target: branchName().optional().describe("Default: the remote's default branch"),
  strategy: oneOf(Strategy.options as [Strategy, ...Strategy[]]).default('squash'),
  buildBudget: wholeNumber(1, 10_000).default(4).describe('Jobs at once'),
  maxChangesPerBuild: wholeNumber(1, 100).default(1).describe('How many requests may share a build'),
  maxResultAge: duration()
    .prefault(`${DEFAULT_RESULT_AGE_HOURS}h`)
    .describe('How long a passed job counts for a landing'),
  buildDuringReview: flag().default(true).describe('Builds a pull request while it waits to be ready'),
  build: Build,
  scopes: Scopes.default('all'),
  ignore: list(text('a glob').regex(/[^!]/, 'must have a glob after the "!"'), 'globs')
    .optional()
    .describe('Paths that affect no scope. Jobs on the whole tree still see them'),
  forge: Forge.optional().describe('Lets changes be pull requests'),
  verify: Verify.optional().describe('Validates the target after landing'),
  freezes: Freezes.optional().describe('Times of the week when nothing lands'),
  webhooks: Webhooks.optional().describe('Who is told of landings, rejections and verdicts'),
  committer: section({
    name: text('a name').default(COMMITTER.name),
    email: text('an address').default(COMMITTER.email),
  }).default(COMMITTER),
  sign: section({
    format: oneOf(['ssh', 'openpgp', 'x509']).default('ssh'),
    key: text("the private key's path for ssh, or else its ID"),
  }).optional(),
  pollInterval: duration().prefault('5s').describe('How often the remote and the forge are read'),
  remoteTimeout: duration()
    .prefault('2m')
    .describe('How long the remote may take to answer; a fetch gets ten times that'),
})
  .superRefine(refuseUnservedJobs)
  .refine(({ forge, verify }) => !forge?.pullsOnly || verify?.onRed !== 'revert', {
    path: ['forge', 'pullsOnly'],
    error: 'would refuse the reverts of "verify.onRed: revert", which are not pull requests',
  });

export const ConfigFile = section({
  publicUrl: webAddress("landq's address, such as https://landq.example.com")
    .optional()
    .describe('Where people reach the dashboard, for links'),
  signIn: SignIn.optional().describe('Lets people sign in as themselves'),
  // They are written into the queues before this schema is applied, so only what is not a mapping gets here.
  defaults: z.never("must be a mapping of a queue's keys").optional(),
  maxJobs: wholeNumber(1, 10_000)
    .optional()
    .describe('Commands at once on one machine. Default: its cores, or twice the largest buildBudget'),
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
