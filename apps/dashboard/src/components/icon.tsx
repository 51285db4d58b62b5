import type { ReactNode } from 'react';

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5Z';

const PATHS = {
  check: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  cross: `${RING}M5.9 5.9l4.2 4.2m0-4.2-4.2 4.2`,
  barred: `${RING}M3.7 12.3l8.6-8.6`,
  clock: `${RING}M8 4.8V8l2.1 1.4`,
  landing: `${RING}M8 5v6M5.6 8.7 8 11l2.4-2.3`,
  ring: RING,
  spinner: 'M8 1.75A6.25 6.25 0 1 1 1.75 8',
  alert: 'M8 2.2 14.3 13H1.7L8 2.2ZM8 6.6v2.8m0 1.8v.01',
  pause: 'M5.5 3.5v9m5-9v9',
  snow: 'M8 1.75v12.5M2.6 4.9l10.8 6.2m0-6.2L2.6 11.1M6.3 2.8 8 4.3l1.7-1.5M6.3 13.2 8 11.7l1.7 1.5',
  up: 'M8 13.5v-11M3.8 6.5 8 2.4l4.2 4.1',
  undo: 'M5.5 3 2.5 6l3 3M2.7 6h6.8a3.75 3.75 0 0 1 0 7.5H6',
  play: 'M5 3.2v9.6L12.5 8 5 3.2Z',
  retry: 'M2.8 8a5.2 5.2 0 1 0 1.7-3.85L2.8 5.7m0-3v3h3',
  commit: 'M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5ZM1.5 8h4m5 0h4',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9Zm3.3 7.8 3.2 3.2',
  outside: 'M6.5 3.5h-3v9h9v-3M9.5 2.5h4v4m0-4-6 6',
  download: 'M8 2.5v8M4.8 7.5 8 10.6l3.2-3.1M3 13.5h10',
  contrast: `${RING}M8 1.75v12.5M8 5l3-2.2M8 8.2l5.2-3.7M8 11.4l6.2-4.4`,
  leave: 'M6.5 2.5h-3v11h3M10.5 5l3 3-3 3m3-3h-7',
  inbox: 'M2 9l2-5.5h8L14 9v3.5H2V9Zm0 0h3.5l1 1.5h3l1-1.5H14',
  agent: 'M3 5.5h10v7.5H3V5.5ZM8 5.5v-3M6 8.7v1m4-1v1',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden>
      <path d={PATHS[name]} />
    </svg>
  );
}
