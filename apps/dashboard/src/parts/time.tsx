import { type ReactNode, useSyncExternalStore } from 'react';
import { createStore } from '../data/store';
import { duration, fullTime, secondsBetween } from '../format';

const clock = createStore(Date.now());
setInterval(() => clock.set(Date.now()), 1_000);

/** It renders again only when its words change, so a thousand of them cost little. */
function Ticking({ at, words }: { at: string; words: (secondsSince: number) => string }): ReactNode {
  const text = useSyncExternalStore(clock.subscribe, () => words(secondsBetween(at, clock.get())));
  return (
    <time dateTime={at} title={fullTime(at)}>
      {text}
    </time>
  );
}

export const Ago = ({ at }: { at: string }): ReactNode => (
  <Ticking at={at} words={(since) => (since < 10 ? 'just now' : `${duration(since, true)} ago`)} />
);

export const Expected = ({ at }: { at: string }): ReactNode => (
  <Ticking
    at={at}
    words={(since) => (since > -3 ? 'any moment' : `in ~${duration(-since, -since < 3_600)}`)}
  />
);

export const Elapsed = ({ from, to }: { from: string; to?: string | null }): ReactNode => (
  <Ticking at={from} words={(since) => duration(to ? secondsBetween(from, to) : since)} />
);
