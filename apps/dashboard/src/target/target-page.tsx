import { isSplit } from '@landq/client';
import type { Culprit, VerdictView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Notice, PageHead } from '../components/layout';
import { Scopes, Sha } from '../components/links';
import { Paged } from '../components/paged';
import { ListRow } from '../components/row';
import { Empty, Loaded } from '../components/states';
import { StatusIcon } from '../components/status';
import { Ago } from '../components/time';
import { useLiveQuery } from '../data/queries';
import { RedTargetNotice } from '../queue/target-health';
import { BuildCards } from '../request/build-log';
import { CulpritSentence } from './culprit';
import { type Health, useHealth } from './health';

function VerdictRow({ view }: { view: VerdictView }): ReactNode {
  const { sha, subject, verdict, redScopes, validation, culprit, at } = view;
  const text = (
    <>
      <span className="row-title">
        <Sha of={sha} />
        <bdi>{subject}</bdi>
        {culprit?.sha === sha && <span className="chip urgent">culprit</span>}
      </span>
      {verdict === 'red' && (
        <span className="row-note">
          Red in <Scopes of={redScopes} />.{' '}
          {culprit ? <CulpritSentence culprit={culprit} /> : 'No commit has been named as its cause.'}
        </span>
      )}
    </>
  );
  const times = (
    <>
      <Ago at={at} />
      <Link href={`/validations/${validation}`}>validation {validation}</Link>
    </>
  );
  const icon = <StatusIcon status={verdict === 'green' ? 'passed' : 'failed'} label={verdict} />;
  return <ListRow icon={icon} text={text} times={times} />;
}

function CulpritLog({ culprit: { validation: n } }: { culprit: Culprit }): ReactNode {
  return (
    <Loaded query={useLiveQuery(['validation', String(n)], (api) => api.validation(n))}>
      {(build) => (
        <BuildCards
          kind="validation"
          title={`The culprit's ${isSplit(build.jobs) ? 'jobs' : 'log'}`}
          build={build}
        />
      )}
    </Loaded>
  );
}

function Verdicts({ health: { enabled, promote, latest } }: { health: Health }): ReactNode {
  const ifEmpty = (
    <Empty icon="commit" title="No commit has a verdict yet">
      {!enabled && (
        <>
          Add <code>verify</code> to the config to validate the target after each landing.
        </>
      )}
    </Empty>
  );
  return (
    <>
      <RedTargetNotice />
      {promote?.waitingOn && (
        <Notice tone="tone-busy" icon="clock">
          <code>{promote.ref}</code> is behind. {promote.waitingOn}
        </Notice>
      )}
      {latest?.verdict === 'red' && latest.culprit && <CulpritLog culprit={latest.culprit} />}
      <Paged name="verdicts" read={(api, page) => api.verdicts(page)} ifEmpty={ifEmpty}>
        {(verdicts) => (
          <ul className="card rows" aria-label="Verdicts">
            {verdicts.map((view, index) => (
              <VerdictRow key={`${view.sha} ${index}`} view={view} />
            ))}
          </ul>
        )}
      </Paged>
    </>
  );
}

export function TargetPage(): ReactNode {
  const query = useHealth();
  const green = query.data?.green;
  const about = (
    <>
      The verdict on each commit that was validated, newest first.
      {green && (
        <>
          {' '}
          The last green one is <Sha of={green} />
        </>
      )}
    </>
  );
  return (
    <>
      <PageHead title="Target" about={about} />
      <Loaded query={query}>{(health) => <Verdicts health={health} />}</Loaded>
    </>
  );
}
