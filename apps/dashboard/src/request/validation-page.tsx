import type { LogView, ValidationView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Card, PageHead } from '../components/layout';
import { ExternalLink, Scopes, Sha } from '../components/links';
import { Loaded } from '../components/states';
import { Badge } from '../components/status';
import { useLiveQuery } from '../data/queries';
import { asPlainText } from './log-text';

const TAIL_BYTES = 200_000;

/** Shows one of stovepipe's validations, with the end of its log. */
export function ValidationPage({ n }: { n: string }): ReactNode {
  const query = useLiveQuery(['validation', n], async (api) => ({
    validation: await api.call<ValidationView>(`/validations/${Number(n)}`),
    log: await api.call<LogView>(`/validations/${Number(n)}/log`, { query: { offset: -TAIL_BYTES } }),
  }));
  return (
    <>
      <PageHead title={`Validation ${n}`} />
      <Loaded query={query}>
        {({ validation: { status, headSha, scopes, detail, url }, log }) => (
          <Card title="Log" aside={<ExternalLink url={url}>Open in CI</ExternalLink>}>
            <p className="build-facts">
              <Badge status={status} />
              <Sha of={headSha} />
              {scopes && <Scopes of={scopes} />}
              {detail && <bdi>{detail}</bdi>}
            </p>
            <pre className="log" tabIndex={0}>
              {log.offset > 0 && <em>Only the end is shown.{'\n'}</em>}
              {asPlainText(log.text) || 'landq holds no output of this validation.'}
            </pre>
          </Card>
        )}
      </Loaded>
    </>
  );
}
