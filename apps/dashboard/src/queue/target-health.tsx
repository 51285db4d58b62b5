import type { Page, VerdictView, VerifyView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useLiveQuery } from '../data/queries';
import { Notice, Stat } from '../components/layout';
import { RequestLink, Sha } from '../components/links';

type Health = VerifyView & { latest?: VerdictView };

const useHealth = (): Health | undefined =>
  useLiveQuery(['health'], async (api) => {
    const state = await api.call<VerifyView>('/verify');
    if (!state.enabled) return state;
    const { items } = await api.call<Page<VerdictView>>('/verdicts', { query: { limit: 1 } });
    return { ...state, latest: items[0] };
  }).data;

function noteOn({ enabled, green, head, latest }: Health): string {
  if (!enabled) return 'needs verify in the config';
  if (latest?.verdict === 'red') return 'the target is red';
  return green && green === head ? 'the tip of the target' : 'the tip has no verdict yet';
}

export function LastGreen(): ReactNode {
  const health = useHealth();
  return (
    <Stat label="Last green commit" value={health?.green ? <Sha of={health.green} /> : '–'}>
      {health && noteOn(health)}
    </Stat>
  );
}

export function RedTargetNotice(): ReactNode {
  const latest = useHealth()?.latest;
  if (latest?.verdict !== 'red') return null;
  const { sha, culprit, validation } = latest;
  return (
    <Notice tone="tone-bad" icon="alert">
      <strong>The target failed validation</strong> at <Sha of={sha} /> (
      <Link href={`/validations/${validation}`}>see the log</Link>).{' '}
      {culprit && (
        <>
          The first bad commit is <Sha of={culprit.sha} /> “<bdi>{culprit.subject}</bdi>”, from{' '}
          {culprit.request ? <RequestLink id={culprit.request} /> : 'a direct push'} by{' '}
          <bdi>{culprit.submittedBy ?? culprit.author}</bdi>.{' '}
        </>
      )}
      {culprit?.revert && (
        <>
          Its revert is <RequestLink id={culprit.revert} />.
        </>
      )}
    </Notice>
  );
}
