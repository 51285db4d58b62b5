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

const SHORTAGE_CODES = ['EAGAIN', 'ENOMEM', 'EMFILE', 'ENFILE'];
/** How the C library, git and the shells report those. */
const SHORTAGE =
  /resource temporarily unavailable|cannot allocate memory|too many open files|(cannot|can't|unable to) fork|unable to create thread|out of memory, \w+ failed|\bspawn \S* ?(EAGAIN|ENOMEM|EMFILE|ENFILE)\b/i;
/** git has words of its own for a pack that it cannot write. */
const FULL_DISK = /no space left on device|disk quota exceeded|out of diskspace/i;

/** Whether a program's error output says that the machine was short of processes, memory or file handles. */
export const showsShortage = (output: string): boolean => SHORTAGE.test(output);

/** An outage is transient, and so is a machine that has run short of something, which another program may be using up. */
export function isTransient(error: unknown): boolean {
  const { code = '' } = Object(error) as { code?: string };
  const message = messageOf(error);
  return (
    error instanceof TransientFault ||
    SHORTAGE_CODES.includes(code) ||
    showsShortage(message) ||
    FULL_DISK.test(message)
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
