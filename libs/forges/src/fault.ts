import { TransientFault } from '@landq/faults';

/**
 * A failed call to a forge. It is never the fault of a change, so the work is retried until the cause is
 * fixed.
 */
export class ForgeFault extends TransientFault {
  constructor(
    message: string,
    /**
     * The HTTP status, if the forge refused this particular call. It is undefined if the forge is down, is
     * limiting the rate of calls, or does not accept the token.
     */
    readonly refusal?: number,
  ) {
    super(message);
  }
}

export const isRefusal = (error: unknown): error is ForgeFault & { refusal: number } =>
  error instanceof ForgeFault && error.refusal !== undefined;

/** Returns a handler for `catch` that turns refusals with the given statuses, such as 404, into undefined. */
export const expecting =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (isRefusal(error) && statuses.includes(error.refusal)) return undefined;
    throw error;
  };
