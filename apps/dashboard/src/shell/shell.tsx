import { type ReactNode, useEffect, useRef } from 'react';
import { Link, useLocation } from 'wouter';
import { useCurrentQueue } from '../data/current-queue';
import { outage } from '../data/health';
import { useLive } from '../data/live';
import { useLiveQuery, useQueue } from '../data/queries';
import { useStore } from '../data/store';
import { formatNumber } from '../format';
import { FreezeNotice } from '../queue/freezes';
import { PauseNotice } from '../queue/pauses';
import { AccountControls } from './account-controls';
import { Brand } from './brand';
import { OutageNotice } from './outage';
import { listenForShortcuts } from './shortcuts';

const MAX_DEAD_LETTERS_COUNTED = 20;

function Tab({ to, count, children }: { to: string; count?: ReactNode; children: string }): ReactNode {
  const [path] = useLocation();
  const isCurrent = to === '/' ? path === '/' : path.startsWith(to);
  return (
    <Link href={to} aria-current={isCurrent ? 'page' : undefined}>
      {children}
      {Boolean(count) && <span className="count">{count}</span>}
    </Link>
  );
}

function Tabs(): ReactNode {
  const inFlight = useQueue().data?.inFlight;
  const deadLetterCount = useLiveQuery(['dead letter count'], async (api) => {
    const { items, nextCursor } = await api.deadLetters({ state: 'open', limit: MAX_DEAD_LETTERS_COUNTED });
    return items.length > 0 && `${items.length}${nextCursor ? '+' : ''}`;
  });
  return (
    <nav aria-label="Pages">
      <Tab to="/" count={inFlight && formatNumber(inFlight)}>
        Queue
      </Tab>
      <Tab to="/history">History</Tab>
      <Tab to="/target">Target</Tab>
      <Tab to="/insights">Insights</Tab>
      <Tab to="/activity">Activity</Tab>
      <Tab to="/tests">Tests</Tab>
      <Tab to="/agents">Agents</Tab>
      <Tab to="/dead-letters" count={deadLetterCount.data}>
        Dead letters
      </Tab>
    </nav>
  );
}

export function Shell({ queues, children }: { queues: string[]; children: ReactNode }): ReactNode {
  const { api, queue, caller } = useCurrentQueue();
  useLive(api);
  const fault = useStore(outage);
  const state = useQueue().data;
  const [path, navigate] = useLocation();
  const main = useRef<HTMLElement>(null);

  useEffect(() => listenForShortcuts(), []);
  // After navigation, the link that had the keyboard focus may be gone, so the focus moves to the page.
  useEffect(
    () => () => {
      scrollTo(0, 0);
      main.current?.focus({ preventScroll: true });
    },
    [path],
  );

  return (
    <>
      <a className="skip button" href="#main">
        Skip to the page
      </a>
      <header className="top">
        <Brand />
        <select
          aria-label="Queue"
          value={queue}
          onChange={({ target }) => navigate(target.value ? `~/queues/${target.value}` : '~/')}
        >
          {queues.length > 1 && <option value="">All queues</option>}
          {[...new Set([...queues, queue])].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <Tabs />
        <span className={`live ${fault ? 'tone-bad' : 'tone-good'}`} role="status">
          {fault ? 'Not live' : 'Live'}
        </span>
        <AccountControls name={caller.name} role={caller.roles?.[queue] ?? caller.role} />
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        <OutageNotice />
        {state?.freezes.map((freeze, index) => (
          <FreezeNotice
            key={freeze.id ?? `weekly ${index}`}
            freeze={freeze}
            frozenUntil={state.frozenUntil}
          />
        ))}
        {state?.pauses.map((pause) => (
          <PauseNotice key={`${pause.kind} ${pause.owner}`} pause={pause} />
        ))}
        {children}
      </main>
    </>
  );
}
