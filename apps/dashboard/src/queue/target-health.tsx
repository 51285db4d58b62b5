import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Notice, Stat } from '../components/layout';
import { Sha } from '../components/links';
import { CulpritSentence } from '../target/culprit';
import { type Health, useHealth } from '../target/health';

function noteOn({ enabled, green, head, latest }: Health): string {
  if (!enabled) return 'needs verify in the config';
  if (latest?.verdict === 'red') return 'the target is red';
  return green && green === head ? 'the tip of the target' : 'the tip has no verdict yet';
}

export function LastGreen(): ReactNode {
  const health = useHealth().data;
  return (
    <Stat label="Last green commit" value={health?.green ? <Sha of={health.green} /> : '–'}>
      {health && noteOn(health)}
    </Stat>
  );
}

export function RedTargetNotice(): ReactNode {
  const latest = useHealth().data?.latest;
  if (latest?.verdict !== 'red') return null;
  const { sha, culprit, validation } = latest;
  return (
    <Notice tone="tone-bad" icon="alert">
      <strong>The target failed validation</strong> at <Sha of={sha} /> (
      <Link href={`/validations/${validation}`}>see the log</Link>).{' '}
      {culprit && <CulpritSentence culprit={culprit} />}
    </Notice>
  );
}
