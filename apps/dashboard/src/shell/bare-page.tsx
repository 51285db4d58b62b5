import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Empty, Loading } from '../components/states';
import { outage } from '../data/health';
import { useStore } from '../data/store';
import { Brand } from './brand';
import { OutageNotice } from './outage';

function BarePage({ children }: { children: ReactNode }): ReactNode {
  return (
    <>
      <header className="top bare">
        <Brand />
      </header>
      <main id="main">
        <OutageNotice isEmpty />
        {children}
      </main>
    </>
  );
}

/** Stands in for a page until landq has answered. An outage says more than the read that it made fail. */
export function Connecting({ error }: { error?: Error | null }): ReactNode {
  const isOut = useStore(outage) !== null;
  return <BarePage>{error && !isOut ? <Empty icon="alert" title={error.message} /> : <Loading />}</BarePage>;
}

export function NoSuchQueue({ queue, queues }: { queue: string; queues: string[] }): ReactNode {
  return (
    <BarePage>
      <Empty icon="search" title={`There is no queue named ${JSON.stringify(queue)} that you may see`}>
        <span className="chips">
          {queues.map((name) => (
            <Link key={name} className="button" href={`~/queues/${name}`}>
              Go to {name}
            </Link>
          ))}
        </span>
      </Empty>
    </BarePage>
  );
}
