import type { Culprit } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { RequestLink, Sha } from '../components/links';

export function CulpritSentence({ culprit }: { culprit: Culprit }): ReactNode {
  const { sha, subject, request, submittedBy, author, validation, revert } = culprit;
  return (
    <>
      The first bad commit is <Sha of={sha} /> “<bdi>{subject}</bdi>”, from{' '}
      {request ? <RequestLink id={request} /> : 'a direct push'} by <bdi>{submittedBy ?? author}</bdi> (
      <Link href={`/validations/${validation}`}>see its own log</Link>).
      {revert && (
        <>
          {' '}
          Its revert is <RequestLink id={revert} />.
        </>
      )}
    </>
  );
}
