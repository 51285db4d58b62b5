import type { Tally } from '@landq/contracts';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { Card } from '../parts/layout';

export interface Series {
  name: string;
  tone: string;
  value: (step: Tally) => number | null;
}

interface ChartProps {
  title: string;
  steps: Tally[];
  series: Series[];
  /** Side by side; otherwise each is drawn in front of the one before. */
  beside?: boolean;
  /** The round values that half of the axis may reach, where 1, 2, 5, 10 … would not be round. */
  rounds?: number[];
  format: (value: number) => string;
}

const DECIMAL_ROUNDS = [0, 1, 2, 3, 4, 5].flatMap((power) => [1, 2, 3, 5].map((n) => n * 10 ** power));
const HOUR = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });
const BOTH = new Intl.DateTimeFormat(undefined, { weekday: 'short', hour: 'numeric', minute: '2-digit' });

function TimeAxis({ steps }: { steps: Tally[] }): ReactNode {
  const [from, to] = [Date.parse(steps[0]?.from ?? ''), Date.parse(steps.at(-1)?.to ?? '')];
  const words = to - from > 86_400_000 ? DAY : HOUR;
  return (
    <div className="x-axis" aria-hidden>
      {[0, 0.5, 1].map((share) => (
        <span key={share}>{words.format(from + share * (to - from))}</span>
      ))}
    </div>
  );
}

/** Bars over time. Pointing at a step, or the arrow keys, put its figures in the legend. */
export function Chart({
  title,
  steps,
  series,
  beside,
  rounds = DECIMAL_ROUNDS,
  format,
}: ChartProps): ReactNode {
  const [at, setAt] = useState<number>();
  const highest = Math.max(...series.flatMap(({ value }) => steps.map((step) => value(step) ?? 0)));
  const half = rounds.find((round) => 2 * round >= highest) ?? highest / 2;
  const step = at === undefined ? undefined : steps[at];

  function onKeyDown({ key }: KeyboardEvent): void {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0;
    setAt(Math.min(steps.length - 1, Math.max(0, (at ?? steps.length - 1) + move)));
  }
  const figureOf = (value: number | null): string => (value === null ? '–' : format(value));

  return (
    <Card title={title}>
      <p className="legend" aria-live="polite">
        {series.map(({ name, tone, value }) => (
          <span key={name} className={`key ${tone}`}>
            {name} {step && <strong>{figureOf(value(step))}</strong>}
          </span>
        ))}
        {step && <span className="when">from {BOTH.format(new Date(step.from))}</span>}
      </p>
      <div className="chart">
        <div className="y-axis" aria-hidden>
          {[2, 1, 0].map((n) => (
            <span key={n}>{format(n * half)}</span>
          ))}
        </div>
        <div
          className={beside ? 'plot beside' : 'plot'}
          role="application"
          aria-label={`${title}; the arrow keys read each step`}
          tabIndex={0}
          onKeyDown={onKeyDown}
          onFocus={() => setAt(at ?? steps.length - 1)}
          onBlur={() => setAt(undefined)}
          onPointerLeave={() => setAt(undefined)}
        >
          {steps.map((each, index) => (
            <div
              key={each.from}
              className={index === at ? 'step read' : 'step'}
              onPointerEnter={() => setAt(index)}
            >
              {series.map(({ name, tone, value }) => (
                <i key={name} className={tone} style={{ height: `${(50 * (value(each) ?? 0)) / half}%` }} />
              ))}
            </div>
          ))}
        </div>
        <TimeAxis steps={steps} />
      </div>
    </Card>
  );
}
