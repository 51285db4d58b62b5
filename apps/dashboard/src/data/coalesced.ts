/**
 * Wraps `work` so that only one run is in progress at a time. A call resolves when a run that began after the
 * call has finished. All the calls that are made during one run share the next run.
 */
export function coalesced(work: () => Promise<void>): () => Promise<void> {
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;

  function startNext(): Promise<void> {
    next = undefined;
    const run = work();
    current = run.catch(() => undefined);
    return run;
  }
  return () => {
    next ??= current.then(startNext);
    return next;
  };
}

export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));
