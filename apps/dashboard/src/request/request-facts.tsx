import { isSplit } from '@landq/client';
import type { Receipt, RequestView, Rerun } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { ActionRow } from '../activity/activity-page';
import { Card, Facts } from '../components/layout';
import { ExternalLink, PullLink, RequestLink, Scopes, Sha } from '../components/links';
import { ListRow } from '../components/row';
import { StatusIcon } from '../components/status';
import { Ago } from '../components/time';
import { useLiveQuery } from '../data/queries';
import { duration, fullTime, numberOf, pluralize, secondsBetween, withLocalTimes } from '../format';
import { TestTitle } from '../tests/failed-tests';

export function Timeline({ request: { history, createdAt, endedAt } }: { request: RequestView }): ReactNode {
  return (
    <Card title="Timeline">
      <ol className="rows rail brief">
        {history.map(({ at, status, note, actor, action }, index) => (
          <ListRow
            key={index}
            icon={<StatusIcon status={action ? 'accepted' : status} label={action} />}
            // The last note is the reason, which the page gives in full.
            gist={!(endedAt && index === history.length - 1) && note && withLocalTimes(note)}
            times={
              index === 0 ? (
                <Ago at={at} />
              ) : (
                <span title={fullTime(at)}>+{duration(secondsBetween(createdAt, at))}</span>
              )
            }
          >
            <span className="capital">{action === 'pass' ? 'hold passed' : (action ?? status)}</span>
            {actor && <span className="by">by {actor}</span>}
          </ListRow>
        ))}
      </ol>
    </Card>
  );
}

/** What people did to a request after it had ended, such as a retry or a revert. */
export function LaterActions({ id, after }: { id: string; after: string }): ReactNode {
  const actions =
    useLiveQuery(['actions', id], async (api) =>
      (await api.activity({ request: numberOf(id) })).items.filter(({ at }) => at > after),
    ).data ?? [];
  if (actions.length === 0) return null;
  return (
    <Card title="Afterwards">
      <ul className="rows brief">
        {actions.toReversed().map((action) => (
          <ActionRow key={action.id} action={{ ...action, request: null }} />
        ))}
      </ul>
    </Card>
  );
}

function RerunLines({ rerun: { build, whole, tests } }: { rerun: Rerun }): ReactNode {
  return tests.map((test, index) => (
    <p key={index}>
      <TestTitle test={test} /> {test.passed ? 'passed' : 'failed again'}{' '}
      {whole ? 'in a repeat of' : 'by itself, in'} <Link href={`/builds/${build}`}>build {build}</Link>
    </p>
  ));
}

export function ReceiptCard({ receipt, id }: { receipt: Receipt; id: string }): ReactNode {
  const others = receipt.requests.filter((other) => other !== id);
  return (
    <Card title="Receipt" aside={`landing ${receipt.landing}`}>
      <Facts
        of={{
          'Old tip': <Sha of={receipt.oldTip} />,
          'New tip': <Sha of={receipt.newTip} />,
          'Vouched by': receipt.builds.length > 0 && (
            <span className="chips">
              {receipt.builds.map((build) => (
                <Link key={build} href={`/builds/${build}`}>
                  build {build}
                  {isSplit(receipt.jobs) &&
                    ` (${pluralize(receipt.jobs.filter((job) => job.build === build).length, 'job')})`}
                </Link>
              ))}
              {receipt.jobs.map(
                ({ id: job, name, url }) =>
                  url && (
                    <ExternalLink key={job} url={url}>
                      {name} on CI
                    </ExternalLink>
                  ),
              )}
            </span>
          ),
          Reruns:
            receipt.reruns.length > 0 &&
            receipt.reruns.map((rerun, index) => <RerunLines key={index} rerun={rerun} />),
          'Left out or failed in quarantine':
            receipt.quarantined.length > 0 &&
            receipt.quarantined.map((test, index) => (
              <p key={index}>
                <TestTitle test={test} />
              </p>
            )),
          'Pushed with': others.length > 0 && (
            <span className="chips">
              {others.map((other) => (
                <RequestLink key={other} id={other} />
              ))}
            </span>
          ),
        }}
      />
    </Card>
  );
}

export function Details({ request }: { request: RequestView }): ReactNode {
  const { changes, scopes, scopeNote, strategy, priority, agentId, landedSha, metadata } = request;
  return (
    <Card title="Details">
      <Facts
        of={{
          [changes.length > 1 ? 'Stack' : 'Change']: changes.map((change, index) => (
            <p key={index}>
              <bdi>{change.ref}</bdi> <Sha of={change.sha} /> <PullLink pull={change.pull} />
            </p>
          )),
          'Landed as': landedSha && <Sha of={landedSha} />,
          Scopes: scopes && <Scopes of={scopes} />,
          Because: scopeNote,
          Reverts: request.revertOf && <RequestLink id={request.revertOf} />,
          Strategy: strategy,
          Priority: priority,
          Agent: agentId && <Link href={`/agents/${numberOf(agentId)}`}>{agentId}</Link>,
          Metadata: metadata && <pre tabIndex={0}>{JSON.stringify(metadata, null, 2)}</pre>,
        }}
      />
    </Card>
  );
}
