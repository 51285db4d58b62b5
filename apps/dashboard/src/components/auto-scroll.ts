import { type RefObject, type UIEvent, useLayoutEffect, useRef } from 'react';

const NEAR_PX = 40;

interface AutoScroll<Box> {
  ref: RefObject<Box | null>;
  onScroll: (event: UIEvent<Box>) => void;
}

/** Keeps a scrolling box at its end as it grows, unless the reader has scrolled up. `first` names its first item. */
export function useAutoScroll<Box extends HTMLElement>(first?: string): AutoScroll<Box> {
  const ref = useRef<Box>(null);
  const atEnd = useRef(true);
  const before = useRef({ first, height: 0, top: 0 });
  useLayoutEffect(() => {
    const box = ref.current;
    if (!box) return;
    // When items are added at the top, what the reader sees keeps its distance from the end.
    if (before.current.first !== first)
      box.scrollTo({ top: box.scrollHeight - before.current.height + before.current.top });
    if (atEnd.current) box.scrollTo({ top: box.scrollHeight });
    before.current = { first, height: box.scrollHeight, top: box.scrollTop };
  });
  return {
    ref,
    onScroll({ currentTarget: box }) {
      Object.assign(before.current, { height: box.scrollHeight, top: box.scrollTop });
      atEnd.current = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_PX;
    },
  };
}
