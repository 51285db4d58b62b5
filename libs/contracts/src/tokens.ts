import { z } from 'zod';
import { QueueName } from './ids';

export const Role = z.enum(['read', 'submit', 'ci', 'admin']);
export type Role = z.infer<typeof Role>;

/** Whose name the history gives to LANDQ_TOKEN, or to the token made on first start. */
export const OWN_TOKEN_NAME = 'admin';

const LONGEST_DAYS = 3_650;

export const NewToken = z.strictObject({
  name: z
    .string()
    .regex(
      /^[A-Za-z0-9][\w.@-]{0,63}$/,
      'must be up to 64 letters, digits, ".", "_", "@" or "-", and start with a letter or digit',
    )
    .refine((name) => name.toLowerCase() !== OWN_TOKEN_NAME, "is taken by landq's own token")
    .describe('Whom the history names for what this token does'),
  role: Role,
  queues: z.array(QueueName).min(1).max(1_000).optional().describe('The queues that it is for; default: all'),
  days: z
    .int()
    .min(1, 'must be at least 1')
    .max(LONGEST_DAYS, `is over the limit of ${LONGEST_DAYS}`)
    .optional()
    .describe('How long it lasts; default: until it is revoked'),
});
export type NewToken = z.infer<typeof NewToken>;

export const TokenView = z.object({
  name: z.string(),
  role: Role,
  queues: z.array(z.string()).nullable().describe('Null if it is for all of them'),
  createdBy: z.string(),
  createdAt: z.string(),
  expiresAt: z.string().nullable(),
  lastUsedAt: z.string().nullable().describe('To the minute'),
});
export type TokenView = z.infer<typeof TokenView>;

export const IssuedToken = TokenView.extend({ token: z.string().describe('Shown only this once') });
export type IssuedToken = z.infer<typeof IssuedToken>;

export const CallerView = z.object({
  name: z.string(),
  role: Role.describe('For a person, the lowest of their roles'),
  roles: z
    .record(z.string(), Role)
    .optional()
    .describe('For a person, or a token for some queues: the role in each queue that they may see'),
});
export type CallerView = z.infer<typeof CallerView>;

export const SignInCode = z.object({
  code: z.string().describe('Works once, in the link URL/#code=CODE'),
  expiresAt: z.string(),
});
export type SignInCode = z.infer<typeof SignInCode>;

export const SessionView = z.object({ token: z.string(), expiresAt: z.string() });
export type SessionView = z.infer<typeof SessionView>;

export const ProviderView = z.object({
  provider: z
    .object({ name: z.string(), url: z.string().describe('Where a browser starts to sign in') })
    .nullable(),
});
export type ProviderView = z.infer<typeof ProviderView>;
