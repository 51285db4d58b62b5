import type { Tally } from '@landq/contracts';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { Card } from '../components/layout';

export interface Series {
  name: string;
  tone: string;
  value: (step: Tally) => number | null;
}

interface ChartProps {
  title: string;
  steps: Tally[];
  series: Series[];
  /** By default each series is drawn in front of the one before. */
  layout?: 'beside' | 'stacked';
  /** The values that the middle of the y-axis may have, for units in which 1, 2, 5, 10 … are not round. */
  ticks?: number[];
  format: (value: number) => string;
}

const DECIMAL_TICKS = [0, 1, 2, 3, 4, 5].flatMap((power) => [1, 2, 3, 5].map((n) => n * 10 ** power));
const HOUR = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
const DAY_AND_HOUR = new Intl.DateTimeFormat(undefined, {
  weekday: 'short',
  hour: 'numeric',
  minute: '2-digit',
});

function TimeAxis({ steps }: { steps: Tally[] }): ReactNode {
  const [from, to] = [Date.parse(steps[0]?.from ?? ''), Date.parse(steps.at(-1)?.to ?? '')];
  const dateFormat = to - from > 86_400_000 ? DAY : HOUR;
  return (
    <div className="x-axis" aria-hidden>
      {[0, 0.5, 1].map((share) => (
        <span key={share}>{dateFormat.format(from + share * (to - from))}</span>
      ))}
    </div>
  );
}

/** Draws bars over time. The legend shows the values of the step that the pointer or the arrow keys select. */
export function Chart({
  title,
  steps,
  series,
  layout,
  ticks = DECIMAL_TICKS,
  format,
}: ChartProps): ReactNode {
  const [selected, setSelected] = useState<number>();
  const heights = steps.map((each) => series.map(({ value }) => value(each) ?? 0));
  const highest = Math.max(
    ...heights.map((bars) => (layout === 'stacked' ? bars.reduce((a, b) => a + b) : Math.max(...bars))),
  );
  const middleTick = ticks.find((tick) => 2 * tick >= highest) ?? highest / 2;
  const step = selected === undefined ? undefined : steps[selected];

  function onKeyDown({ key }: KeyboardEvent): void {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0;
    setSelected(Math.min(steps.length - 1, Math.max(0, (selected ?? steps.length - 1) + move)));
  }
  const formatValue = (value: number | null): string => (value === null ? '–' : format(value));

  return (
    <Card title={title}>
      <p className="legend" aria-live="polite">
        {series.map(({ name, tone, value }) => (
          <span key={name} className={`key ${tone}`}>
            {name} {step && <strong>{formatValue(value(step))}</strong>}
          </span>
        ))}
        {step && <span className="when">from {DAY_AND_HOUR.format(new Date(step.from))}</span>}
      </p>
      <div className="chart">
        <div className="y-axis" aria-hidden>
          {[2, 1, 0].map((n) => (
            <span key={n}>{format(n * middleTick)}</span>
          ))}
        </div>
        <div
          className={`plot ${layout ?? ''}`}
          role="application"
          aria-label={`${title}; the arrow keys read each step`}
          tabIndex={0}
          onKeyDown={onKeyDown}
          onFocus={() => setSelected(selected ?? steps.length - 1)}
          onBlur={() => setSelected(undefined)}
          onPointerLeave={() => setSelected(undefined)}
        >
          {steps.map((each, index) => (
            <div
              key={each.from}
              className={index === selected ? 'step read' : 'step'}
              onPointerEnter={() => setSelected(index)}
            >
              {series.map(({ name, tone, value }) => (
                <i
                  key={name}
                  className={tone}
                  style={{ height: `${(50 * (value(each) ?? 0)) / middleTick}%` }}
                />
              ))}
            </div>
          ))}
        </div>
        <TimeAxis steps={steps} />
      </div>
    </Card>
  );
}

export const TIME_TICKS = [1, 60, 3_600].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit));
