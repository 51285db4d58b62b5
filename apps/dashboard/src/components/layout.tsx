import { type ReactNode, useEffect, useId } from 'react';
import { useCurrentQueue } from '../data/current-queue';
import { Icon, type IconName } from './icon';

interface PageHeadProps {
  title: string;
  heading?: ReactNode;
  about?: ReactNode;
  children?: ReactNode;
}

export function PageHead({ title, heading, about, children }: PageHeadProps): ReactNode {
  const { queue } = useCurrentQueue();
  useEffect(() => void (document.title = `${title} · ${queue} · landq`), [title, queue]);
  return (
    <header className="page-head">
      <div>
        <h1>{heading ?? title}</h1>
        {about && <p className="about">{about}</p>}
      </div>
      <div className="buttons">{children}</div>
    </header>
  );
}

export function Card({
  title,
  aside,
  children,
}: {
  title: ReactNode;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside && <div className="aside">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

export function Stat({
  label,
  value,
  children,
}: {
  label: string;
  value: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="stat" role="group" aria-label={label}>
      <span className="stat-label">{label}</span>
      <strong>{value}</strong>
      <span className="stat-note">{children}</span>
    </div>
  );
}

export function Notice({
  tone,
  icon,
  action,
  children,
}: {
  tone: string;
  icon: IconName;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className={`notice ${tone}`}>
      <Icon name={icon} />
      <div>{children}</div>
      {action}
    </div>
  );
}

/** Leaves out a fact that has no value. */
export function Facts({ of }: { of: Record<string, ReactNode> }): ReactNode {
  const known = Object.entries(of).filter(([, value]) => Boolean(value));
  return (
    <dl className="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

interface SegmentedControlProps<Value> {
  label: string;
  options: Record<string, Value>;
  value: Value;
  onChange: (value: Value) => void;
}

export function SegmentedControl<Value>({
  label,
  options,
  value,
  onChange,
}: SegmentedControlProps<Value>): ReactNode {
  return (
    <div className="choice" role="group" aria-label={label}>
      {Object.entries(options).map(([name, option]) => (
        <button key={name} aria-pressed={option === value} onClick={() => onChange(option)}>
          {name}
        </button>
      ))}
    </div>
  );
}
