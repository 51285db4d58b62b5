/** Wraps a read so that all callers within `maxAgeMs` of its start share its result, or its failure. */
export function sharedRead<Result>(maxAgeMs: number, read: () => Promise<Result>): () => Promise<Result> {
  let last: { at: number; result: Promise<Result> } | undefined;
  return () => {
    const now = performance.now();
    if (!last || now - last.at > maxAgeMs) last = { at: now, result: read() };
    return last.result;
  };
}
