import { TransientFault } from '@landq/faults';

const RENEW_MS = 1_000;
/** A holder gives up this long before its lease lapses, which leaves it time to stop before another takes over. */
const MARGIN_MS = 3_200;

/** The sole right to do some work, for as long as its holder keeps renewing it in MySQL. */
export interface Lease {
  /** Fires when the holder can no longer be sure that it has the lease. */
  signal: AbortSignal;
  /** Tells the work to stop. The lease is still renewed until it is released, so that nobody takes over too early. */
  abort(): void;
  /** It reads the clock, since a process that was frozen may run before its timers do. */
  requireHeld(): void;
  /** Whether it has gone unrenewed for its whole length. */
  hasLapsed(): boolean;
  renewNow(): void;
  /** Stops renewing it. */
  release(): void;
}

export interface LeaseTerms {
  lengthMs: number;
  /** Each stores the lease's new end, and returns false if this holder may not have it. */
  claim(): Promise<boolean>;
  renew(): Promise<boolean>;
}

const renewals = new Set<() => void>();
let renewing: NodeJS.Timeout | undefined;

/** All of a process's leases fall due at the same moment, so that their renewals can be sent together. */
function keepRenewing(renew: () => void): () => void {
  if (renewals.add(renew).size === 1)
    renewing = setInterval(() => renewals.forEach((each) => each()), RENEW_MS);
  return () => {
    if (renewals.delete(renew) && renewals.size === 0) clearInterval(renewing);
  };
}

/** Takes a lease and keeps renewing it. Returns nothing if the claim is refused. */
export async function takeLease({ lengthMs, claim, renew }: LeaseTerms): Promise<Lease | undefined> {
  let renewedAt = performance.now();
  if (!(await claim())) return undefined;

  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const msUntilGivingUp = (): number => renewedAt + lengthMs - MARGIN_MS - performance.now();
  let giveUpTimer: NodeJS.Timeout | undefined;
  function setGiveUpTimer(): void {
    clearTimeout(giveUpTimer);
    giveUpTimer = setTimeout(abort, msUntilGivingUp()).unref();
  }

  async function extend(): Promise<void> {
    const askedAt = performance.now();
    if (!(await renew())) return abort();
    renewedAt = Math.max(renewedAt, askedAt);
    setGiveUpTimer();
  }
  // If renewals keep failing, `giveUpTimer` stops the work before the lease lapses.
  const tryToExtend = (): Promise<void> => extend().catch(() => undefined);
  const renewNow = (): void => void tryToExtend();

  // A claim may wait long for a lock, and its holder must count that time against the lease.
  if (performance.now() - renewedAt > RENEW_MS) await tryToExtend();
  setGiveUpTimer();
  const stopRenewing = keepRenewing(renewNow);

  return {
    signal: controller.signal,
    abort,
    requireHeld() {
      if (msUntilGivingUp() <= 0) abort();
      if (controller.signal.aborted) throw new TransientFault('this worker has lost its lease');
    },
    hasLapsed: () => performance.now() - renewedAt > lengthMs,
    renewNow,
    release() {
      stopRenewing();
      clearTimeout(giveUpTimer);
    },
  };
}
