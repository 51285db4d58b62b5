import type { ReactNode } from 'react';
import { formatNumber, pluralize } from '../format';

export const SHOW_MORE_STEP = 200;

export function ShowMore({
  hidden,
  noun,
  onClick,
}: {
  hidden: number;
  noun: string;
  onClick: () => void;
}): ReactNode {
  if (hidden <= 0) return null;
  return (
    <button className="more" onClick={onClick}>
      Show{' '}
      {hidden > SHOW_MORE_STEP
        ? `${SHOW_MORE_STEP} more of ${formatNumber(hidden)} ${noun}s`
        : pluralize(hidden, `more ${noun}`)}
    </button>
  );
}
