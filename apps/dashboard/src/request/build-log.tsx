import type { BuildView } from '@landq/contracts';
import { type ReactNode, useMemo } from 'react';
import { Action } from '../components/action';
import { useAutoScroll } from '../components/auto-scroll';
import { Card, PageHead } from '../components/layout';
import { ExternalLink, Scopes, Sha } from '../components/links';
import { Loaded } from '../components/states';
import { Badge } from '../components/status';
import { Elapsed } from '../components/time';
import { useCurrentQueue } from '../data/current-queue';
import { useLiveQuery } from '../data/queries';
import { asPlainText, downloadLog, useLogTail } from './log-text';

export function BuildLog({ build }: { build: BuildView }): ReactNode {
  const { id, status, url, detail, headSha, scopes, startedAt, endedAt } = build;
  const { api } = useCurrentQueue();
  const tail = useLogTail(id).data;
  const text = useMemo(() => asPlainText(tail?.text ?? ''), [tail?.text]);
  const autoScroll = useAutoScroll<HTMLPreElement>();
  return (
    <Card
      title={`Build ${id}`}
      aside={
        <>
          <ExternalLink url={url}>Open in CI</ExternalLink>
          {text && (
            <Action
              label="Download"
              icon="download"
              look="plain"
              needs="read"
              run={() => downloadLog(api, id)}
            />
          )}
        </>
      }
    >
      <p className="build-facts">
        <Badge status={status} />
        {startedAt && <Elapsed from={startedAt} to={endedAt} />}
        {headSha && <Sha of={headSha} />}
        <Scopes of={scopes} />
        {detail && <bdi>{detail}</bdi>}
      </p>
      {text ? (
        <pre
          className="log"
          role="log"
          aria-label={`Log of build ${id}`}
          aria-live="off"
          tabIndex={0}
          {...autoScroll}
        >
          {tail?.isTruncated && <em>Only the end is shown. Download the log for the rest.{'\n'}</em>}
          {text}
        </pre>
      ) : (
        tail && (
          <p className="none">{tail.finished ? 'landq holds no output of this build.' : 'No output yet.'}</p>
        )
      )}
    </Card>
  );
}

/** This page can also show a build of the bare target, which belongs to no request. */
export function BuildPage({ id }: { id: string }): ReactNode {
  return (
    <>
      <PageHead title={`Build ${id}`} />
      <Loaded query={useLiveQuery(['build', id], (api) => api.build(Number(id)))}>
        {(build) => <BuildLog build={build} />}
      </Loaded>
    </>
  );
}
