import { type ReactNode, useSyncExternalStore } from 'react';
import { outage } from '../data/health';
import { createStore } from '../data/store';
import { duration, fullTime, secondsBetween } from '../format';

const clock = createStore(Date.now());
// While the page is not live its clocks stop, since what they count towards may have ended.
setInterval(() => clock.set(outage.get()?.since ?? Date.now()), 1_000);
outage.subscribe(() => clock.set(outage.get()?.since ?? Date.now()));

export const useNow = (): number => useSyncExternalStore(clock.subscribe, clock.get);

/** A time that updates itself. It renders only when its text changes, so a page can have thousands. */
function LiveTime({ at, format }: { at: string; format: (secondsSince: number) => string }): ReactNode {
  const text = useSyncExternalStore(clock.subscribe, () => format(secondsBetween(at, clock.get())));
  return (
    <time dateTime={at} title={fullTime(at)}>
      {text}
    </time>
  );
}

export const Ago = ({ at }: { at: string }): ReactNode => (
  <LiveTime at={at} format={(since) => (since < 10 ? 'just now' : `${duration(since, true)} ago`)} />
);

export const Expected = ({ at, isGuess }: { at: string; isGuess: boolean }): ReactNode => (
  <LiveTime
    at={at}
    format={(since) =>
      `${since > -3 ? 'any moment' : `in ~${duration(-since, -since < 3_600)}`}${isGuess ? ' (a guess)' : ''}`
    }
  />
);

export const Elapsed = ({ from, to }: { from: string; to?: string | null }): ReactNode => (
  <LiveTime at={from} format={(since) => duration(to ? secondsBetween(from, to) : since)} />
);
