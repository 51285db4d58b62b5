import type { z } from 'zod';
import { FullName, webAddress } from './forge';
import { duration, envName, list, oneOf, section, text } from './values';

const groupsFor = (role: string) => list(text("a group's name"), 'groups').default([`landq-${role}`]);

export const SignIn = section({
  type: oneOf(['gitea', 'github', 'oidc']),
  url: webAddress("the provider's address")
    .optional()
    .describe('For oidc, the issuer. Default for github: https://github.com'),
  clientId: text("the client's ID"),
  clientSecretEnv: envName(),
  repo: FullName.optional().describe(
    'Gitea and GitHub: whose rights apply to a queue that is hosted elsewhere',
  ),
  groups: section({ admin: groupsFor('admin'), submit: groupsFor('submit'), read: groupsFor('read') })
    .prefault({})
    .describe('oidc: the groups that have each role; "*" is everyone who can sign in'),
  groupsClaim: text("a claim's name").default('groups'),
  scopes: list(text('a scope'), 'scopes')
    .optional()
    .describe(
      'Default for oidc: openid, profile and email, and groups and offline_access if the provider has them',
    ),
  recheck: duration().prefault('30s').describe("How often a person's rights are read again"),
})
  .refine(({ type, url }) => type === 'github' || url, {
    path: ['url'],
    error: "is missing; give the provider's address",
  })
  .transform(({ url = 'https://github.com', ...signIn }) => ({ ...signIn, url }));

export type SignInConfig = z.infer<typeof SignIn>;
