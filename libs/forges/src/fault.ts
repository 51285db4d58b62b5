import { TransientFault } from '@landq/faults';

/** Whatever a forge answers, nobody's change is to blame, so the work waits until it is put right. */
export class ForgeFault extends TransientFault {
  constructor(
    message: string,
    /** Set when the forge refused this one call, and unset when it is down, limiting or does not know the token. */
    readonly refusal?: number,
  ) {
    super(message);
  }
}

export const isRefusal = (error: unknown): error is ForgeFault =>
  error instanceof ForgeFault && error.refusal !== undefined;

/** For `catch`: turns the refusals that are an answer, such as 404, into undefined. */
export const expecting =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (isRefusal(error) && statuses.includes(Number(error.refusal))) return undefined;
    throw error;
  };
