import { ApiError } from '@landq/client';
import { messageOf, TransientFault, UserError } from '@landq/faults';
import { CommanderError } from 'commander';
import { EXIT, sanitize } from './terminal';

const HINTS: Record<string, string> = {
  unreachable: 'Start it with `landq up`, or set LANDQ_URL.',
  unauthorized: 'Run `landq login`, set LANDQ_TOKEN, or run this where `landq up` keeps its data folder.',
};

/** Prints an expected error as one sentence, and any other with its stack. */
export function printError(error: unknown): void {
  // Commander has already printed its own message.
  if (error instanceof CommanderError) return;
  const expected = error instanceof UserError || error instanceof ApiError || error instanceof TransientFault;
  if (!expected) return console.error('landq:', error);
  const hint = error instanceof ApiError && HINTS[error.code];
  console.error(`landq: ${sanitize(messageOf(error))}${hint ? ` ${hint}` : ''}`);
}

export function exitCodeFor(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT.userError;
  const isUserError = error instanceof UserError || (error instanceof ApiError && error.isCallersFault);
  return isUserError ? EXIT.userError : EXIT.fault;
}
