import { z } from 'zod';
import { envName, exactlyOneOf, flag, list, oneOf, section, text, wholeNumber } from './values';

export const checkNames = (): z.ZodArray<z.ZodString> => list(text("a check's name"), 'check names');

const App = section({
  id: text("the App's ID or client ID"),
  privateKeyEnv: envName().optional().describe("Holds the App's private key, as PEM"),
  privateKeyFile: text('a path').optional().describe('A file that holds it instead'),
}).refine(
  ...exactlyOneOf<{ privateKeyEnv?: string; privateKeyFile?: string }>('privateKeyEnv', 'privateKeyFile'),
);

export const webAddress = (what: string): z.ZodType<string, string> =>
  text(what)
    .regex(/^https?:\/\/[^\s@?#]+$/, { error: 'must be an http or https address, with no user or password' })
    .refine((url) => URL.canParse(url), 'is not a valid address')
    .transform((url) => url.replace(/\/+$/, ''));

const WebAddress = webAddress("the forge's address, such as https://git.example.com").transform((url) =>
  url.replace(/\/api\/v[13]$/, ''),
);

export const FullName = text('the repository as OWNER/NAME')
  .transform((name) => name.replace(/\.git$/, ''))
  .pipe(z.string().regex(/^[\w.-]+\/[\w.-]+$/, 'must be OWNER/NAME, such as acme/shop'));

export const Forge = section({
  type: oneOf(['github', 'gitea']),
  url: WebAddress.optional().describe('Default for github: https://github.com'),
  repo: FullName.describe('OWNER/NAME'),
  tokenEnv: envName().optional().describe('Holds the token, which git over HTTP also uses'),
  app: App.optional().describe('A GitHub App, instead of a token'),
  webhookSecretEnv: envName().optional().describe('Without webhooks, landq polls'),
  webhookSecretFile: text('a path').optional().describe("A file that holds the webhook's secret instead"),
  label: text('a label').default('land').describe('Adding it submits a pull request'),
  approvals: wholeNumber(0, 100)
    .default(0)
    .describe("The fewest approvals, whatever the target's protection asks"),
  requiredChecks: checkNames()
    .default([])
    .describe('Must pass on a pull request, besides those of the protection'),
  allowSkipped: checkNames().default([]).describe('The checks that pass when they are skipped'),
  acceptRules: list(text("a rule's name"), 'rules')
    .default([])
    .describe('Rules that neither the forge nor landq can judge, and that landq may pass'),
  blockingLabels: list(text('a label'), 'labels')
    .default([])
    .describe('A pull request with one of these waits'),
  trustedBots: list(text("an account's name"), 'names')
    .default([])
    .describe('Accounts whose commands and approvals count although they may not write'),
  squashMessage: oneOf(['commits', 'description', 'title'])
    .default('commits')
    .describe("What a squashed pull request's message is made from"),
  autoLand: flag()
    .default(false)
    .describe("As if every writer's pull request had `/land auto`. It needs a required approval"),
  allowForks: flag().default(false).describe("Lets build.command run a fork's code"),
  pullsOnly: flag().default(false).describe('Refuses changes that are not pull requests'),
  deleteBranches: flag().default(false).describe("Deletes a landed pull request's branch"),
  moveBranches: flag()
    .default(false)
    .describe("Moves a pull request's branch to its landed commit, so that GitHub shows it as merged"),
})
  .refine(...exactlyOneOf<{ tokenEnv?: string; app?: object }>('tokenEnv', 'app'))
  .refine(({ type, url }) => type === 'github' || url, {
    path: ['url'],
    error: "is missing; give Gitea's address",
  })
  .refine(({ webhookSecretEnv, webhookSecretFile }) => !webhookSecretEnv || !webhookSecretFile, {
    path: ['webhookSecretFile'],
    error: 'cannot stand beside "webhookSecretEnv"',
  })
  .refine(({ type, app }) => type === 'github' || !app, { path: ['app'], error: 'is only for github' })
  .refine(({ type, moveBranches }) => type === 'github' || !moveBranches, {
    path: ['moveBranches'],
    error: 'is only for github',
  })
  .transform(({ url = 'https://github.com', ...forge }) => ({ ...forge, url }));

export type ForgeConfig = z.infer<typeof Forge>;
