import { isSplit } from '@landq/client';
import type { ReactNode } from 'react';
import { PageHead } from '../components/layout';
import { Loaded } from '../components/states';
import { useLiveQuery } from '../data/queries';
import { BuildCards } from './build-log';

/** Shows one of stovepipe's validations. */
export function ValidationPage({ n }: { n: string }): ReactNode {
  return (
    <>
      <PageHead title={`Validation ${n}`} />
      <Loaded query={useLiveQuery(['validation', n], (api) => api.validation(Number(n)))}>
        {(validation) => (
          <BuildCards
            kind="validation"
            title={isSplit(validation.jobs) ? 'Jobs' : 'Log'}
            build={validation}
          />
        )}
      </Loaded>
    </>
  );
}
