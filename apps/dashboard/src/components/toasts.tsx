import type { ReactNode } from 'react';
import { createStore, useStore } from '../data/store';
import { Icon } from './icon';

const SHOWN_MS = 8_000;

const latest = createStore<{ text: string; failed: boolean } | null>(null);
let timer: number | undefined;

export function toast(text: string, failed = false): void {
  latest.set({ text, failed });
  clearTimeout(timer);
  timer = window.setTimeout(() => latest.set(null), SHOWN_MS);
}

export function Toasts(): ReactNode {
  const shown = useStore(latest);
  return (
    <div className="toasts" aria-live="polite">
      {shown && (
        <p className={`toast ${shown.failed ? 'tone-bad' : 'tone-good'}`}>
          <Icon name={shown.failed ? 'alert' : 'check'} />
          {shown.text}
        </p>
      )}
    </div>
  );
}
