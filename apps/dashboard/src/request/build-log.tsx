import type { BuildView } from '@landq/contracts';
import { type ReactNode, useMemo } from 'react';
import { usePlace } from '../data/place';
import { useLiveQuery } from '../data/queries';
import { Action } from '../parts/action';
import { useFollowEnd } from '../parts/follow-end';
import { Card, PageHead } from '../parts/layout';
import { OutsideLink, Scopes, Sha } from '../parts/names';
import { Loaded } from '../parts/states';
import { Badge } from '../parts/status';
import { Elapsed } from '../parts/time';
import { asPlainText, downloadLog, useLogTail } from './log-text';

export function BuildLog({ build }: { build: BuildView }): ReactNode {
  const { id, status, url, detail, headSha, scopes, startedAt, endedAt } = build;
  const { api } = usePlace();
  const tail = useLogTail(id).data;
  const text = useMemo(() => asPlainText(tail?.text ?? ''), [tail?.text]);
  const following = useFollowEnd<HTMLPreElement>();
  return (
    <Card
      title={`Build ${id}`}
      aside={
        <>
          <OutsideLink url={url}>Open in CI</OutsideLink>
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
          {...following}
        >
          {tail?.isCut && <em>Only the end is shown. Download the log for the rest.{'\n'}</em>}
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

/** For a build of the bare target, which belongs to no request. */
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
