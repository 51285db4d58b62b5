import { sleep } from './coalesced';
import { createStore } from './store';

const CHECK_MS = 3_000;
const ANSWER_MS = 5_000;

/** Why the page is not live, and when it last was. */
export interface Outage {
  cause: string;
  since: number;
}

/** The health check knows the cause best, so it comes first. */
const SOURCES = ['health', 'stream', 'reads'] as const;
type Source = (typeof SOURCES)[number];

const faults = new Map<Source, string>();
let lastLiveAt = Date.now();

export const outage = createStore<Outage | null>(null);

/** With no cause, it reports that `source` works. */
export function report(source: Source, cause?: string): void {
  if (cause) faults.set(source, cause);
  else faults.delete(source);
  const [first] = SOURCES.flatMap((each) => faults.get(each) ?? []);
  if (!first && source === 'health') lastLiveAt = Date.now();
  if (first !== outage.get()?.cause) outage.set(first ? { cause: first, since: lastLiveAt } : null);
}

async function check(): Promise<string | undefined> {
  try {
    const response = await fetch('/readyz', { signal: AbortSignal.timeout(ANSWER_MS), cache: 'no-store' });
    if (response.ok) return undefined;
    const reply = (await response.json().catch(() => ({}))) as { error?: { message?: string } };
    return (
      reply.error?.message?.replace('landq cannot do this now: ', '') ??
      `landq's address answers with the status ${response.status}`
    );
  } catch (error) {
    return (error as Error).name === 'TimeoutError'
      ? 'landq, or the network to it, does not answer'
      : 'landq cannot be reached';
  }
}

/** How many outages have ended. */
export const recoveries = createStore(0);

/** A stream or a read that hangs looks like a quiet one, so every page also asks, for as long as it is open. */
export async function watchHealth(): Promise<never> {
  for (;;) {
    if (!document.hidden) {
      const cause = await check();
      const hasRecovered = !cause && faults.has('health');
      report('health', cause);
      if (hasRecovered) recoveries.set(recoveries.get() + 1);
    }
    await sleep(CHECK_MS);
  }
}
