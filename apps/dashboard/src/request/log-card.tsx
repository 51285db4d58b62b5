import { type ReactNode, useMemo } from 'react';
import { Action } from '../components/action';
import { useAutoScroll } from '../components/auto-scroll';
import { Card } from '../components/layout';
import { ExternalLink } from '../components/links';
import { useCurrentQueue } from '../data/current-queue';
import { asPlainText, downloadLog, type LogOwner, useLogTail } from './log-text';

interface LogCardProps {
  title: ReactNode;
  owner: LogOwner;
  url: string | null;
  /** What stands above the log. */
  children: ReactNode;
}

export function LogCard({ title, owner, url, children }: LogCardProps): ReactNode {
  const { api } = useCurrentQueue();
  const tail = useLogTail(owner).data;
  const text = useMemo(() => asPlainText(tail?.text ?? ''), [tail?.text]);
  const autoScroll = useAutoScroll<HTMLPreElement>();
  return (
    <Card
      title={title}
      aside={
        <>
          <ExternalLink url={url}>Open in CI</ExternalLink>
          {text && (
            <Action
              label="Download"
              icon="download"
              look="plain"
              needs="read"
              run={() => downloadLog(api, owner)}
            />
          )}
        </>
      }
    >
      {children}
      {text ? (
        <pre
          className="log"
          role="log"
          aria-label={`Log of ${owner.kind} ${owner.id}`}
          aria-live="off"
          tabIndex={0}
          {...autoScroll}
        >
          {tail?.isTruncated && <em>Only the end is shown. Download the log for the rest.{'\n'}</em>}
          {text}
        </pre>
      ) : (
        tail && (
          <p className="none">
            {tail.finished ? `landq holds no output of this ${owner.kind}.` : 'No output yet.'}
          </p>
        )
      )}
    </Card>
  );
}
