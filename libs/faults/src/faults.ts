/** A wrong call or a wrong setting. The message names the cause and is safe to show. */
export class UserError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Something outside landq is down. The work is retried for as long as it lasts, and nobody is blamed. */
export class TransientFault extends Error {}

/** A fault in the work on one entity, which `dlq` can end without stopping the whole queue. */
export class EntityFault extends Error {
  constructor(
    readonly entity: string,
    cause: unknown,
  ) {
    super(messageOf(cause), { cause });
  }
}

export function messageOf(error: unknown): string {
  const { message, code } = Object(error) as { message?: string; code?: string };
  return message || code || String(error);
}

export function isTransient(error: unknown): boolean {
  return (
    error instanceof TransientFault || /no space left on device|disk quota exceeded/i.test(messageOf(error))
  );
}

/** Runs `work`, and attributes any permanent fault that it throws to `entity`. */
export async function onBehalfOf<T>(entity: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw isTransient(error) || error instanceof EntityFault ? error : new EntityFault(entity, error);
  }
}
