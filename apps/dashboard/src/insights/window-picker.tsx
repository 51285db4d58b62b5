import type { StatsPeriod, StatsWindow } from '@landq/contracts';
import type { ReactNode } from 'react';
import { useSearchParams } from 'wouter';
import { SegmentedControl } from '../components/layout';

const PERIODS: Record<string, StatsPeriod | undefined> = {
  '1 hour': '1h',
  '24 hours': '24h',
  '7 days': '7d',
  '14 days': '14d',
};

/** The window that the address names, if it names one. */
export function useChosenWindow(): StatsWindow | undefined {
  const { period, from, to } = Object.fromEntries(useSearchParams()[0]);
  if (from || to) return { from, to };
  return period ? { period: period as StatsPeriod } : undefined;
}

/** A time field holds a local time with no zone. */
function asFieldValue(iso = ''): string {
  const time = new Date(iso);
  return Number.isNaN(time.getTime()) ? '' : time.toLocaleString('sv').replace(' ', 'T').slice(0, 16);
}

export function WindowPicker({ window }: { window: StatsWindow }): ReactNode {
  const [, setSearch] = useSearchParams();
  function show(form: HTMLFormElement): void {
    setSearch(
      [...new FormData(form)].flatMap(([name, value]) =>
        value ? [[name, new Date(String(value)).toISOString()]] : [],
      ),
    );
  }
  return (
    <>
      <form
        key={`${window.from} ${window.to}`}
        className="window"
        onSubmit={(event) => {
          event.preventDefault();
          show(event.currentTarget);
        }}
      >
        <label>
          From
          <input name="from" type="datetime-local" required defaultValue={asFieldValue(window.from)} />
        </label>
        <label>
          To
          <input name="to" type="datetime-local" defaultValue={asFieldValue(window.to)} />
        </label>
        <button className="button">Show</button>
      </form>
      <SegmentedControl
        label="Period"
        options={PERIODS}
        value={window.period}
        onChange={(period = '24h') => setSearch({ period })}
      />
    </>
  );
}
