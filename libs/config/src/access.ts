import { z } from 'zod';
import { envName, list, named, oneOf, section, text } from './values';

/** Variables for a command or an agent. A value from `fromEnv` is a secret. */
export const Variables = named(
  envName(),
  z.union([z.string('must be a value, or { fromEnv: NAME }'), section({ fromEnv: envName() })]),
);
export type Variables = z.infer<typeof Variables>;

export const SandboxMode = oneOf(['auto', 'strict', 'off']);
export type SandboxMode = z.infer<typeof SandboxMode>;

const paths = (): z.ZodType<string[]> => list(text('a path'), 'paths');

/** The keys that open the machine's files to a sandbox. */
export const OPENED_PATHS = {
  readable: paths().optional().describe('Files and folders that the sandbox shows, read-only'),
  writable: paths()
    .optional()
    .describe('Files and folders that are shared with the machine and with other builds'),
};
