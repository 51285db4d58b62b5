import { messageOf, TransientFault } from '@landq/faults';

const WRONG_STATEMENT =
  /^ER_(PARSE_ERROR|BAD_FIELD|NO_DEFAULT|NET_PACKET_TOO_LARGE|TRUNCATED_WRONG|CHECK_CONSTRAINT)/;

interface DriverError extends Error {
  code?: string;
  sqlState?: string;
}

/** The MySQL error code behind a fault that `throwAsFault` threw. */
export const driverCode = (error: unknown): string | undefined =>
  ((error as Error).cause as DriverError | undefined)?.code;

/**
 * A wrong statement or wrong data is a permanent fault, and every other error is a transient one. The driver's error
 * is not attached, since it holds the SQL text and would put users' data in the logs.
 */
export function throwAsFault(error: DriverError): never {
  const permanent = /^(2[123]|45)/.test(error.sqlState ?? '') || WRONG_STATEMENT.test(error.code ?? '');
  const cause = { code: error.code };
  throw permanent
    ? new Error(`MySQL refused a statement: ${error.message}`, { cause })
    : new TransientFault(`MySQL is not available: ${messageOf(error)}`, { cause });
}
