import { type RefObject, type UIEvent, useLayoutEffect, useRef } from 'react';

const NEAR_PX = 40;

interface AutoScroll<Box> {
  ref: RefObject<Box | null>;
  onScroll: (event: UIEvent<Box>) => void;
}

/** Keeps a scrolling box at its end as it grows, unless the reader has scrolled up. */
export function useAutoScroll<Box extends HTMLElement>(): AutoScroll<Box> {
  const ref = useRef<Box>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) ref.current?.scrollTo({ top: ref.current.scrollHeight });
  });
  return {
    ref,
    onScroll({ currentTarget: box }) {
      atEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_PX;
    },
  };
}
