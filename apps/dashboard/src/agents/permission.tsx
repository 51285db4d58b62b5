import type { PermissionRequestView } from '@landq/contracts';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Action } from '../components/action';
import { Icon } from '../components/icon';
import { pluralize } from '../format';
import { Patch } from './activity';
import type { LiveAgent } from './live-agent';

/** A request with more lines than this may start above what the reader sees beside its buttons. */
const FEW_LINES = 8;

function Permission({
  liveAgent,
  request: { id, kind, title, detail },
}: {
  liveAgent: LiveAgent;
  request: PermissionRequestView;
}): ReactNode {
  const answer = (allow: boolean) => (): Promise<void> =>
    liveAgent.call('agent.answerPermission', { permissionId: id, allow });
  const lines = `${title}\n${detail ?? ''}`.trimEnd().split('\n').length;
  return (
    <div className="questions activity" role="group" aria-label="Permission request">
      <p>
        <span className="chip">{kind}</span> May it go on with <bdi className="as-written">{title}</bdi>?
      </p>
      {detail && (kind === 'edit' ? <Patch text={detail} /> : <pre>{detail}</pre>)}
      <div className="buttons">
        {lines > FEW_LINES && <span className="about">{pluralize(lines, 'line')} above</span>}
        <Action label="Refuse" look="danger" needs="submit" run={answer(false)} />
        <Action label="Allow" look="primary" needs="submit" run={answer(true)} />
      </div>
    </div>
  );
}

/** Shows the open requests, and points to them while they are out of view, since an unseen one times out. */
export function Permissions({
  liveAgent,
  requests,
}: {
  liveAgent: LiveAgent;
  requests: PermissionRequestView[];
}): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const [isInView, setInView] = useState(true);
  useEffect(() => {
    const observer = new IntersectionObserver((changes) => setInView(changes.at(-1)?.isIntersecting ?? true));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  return (
    <div ref={box} className="permissions" tabIndex={-1}>
      {requests.map((request) => (
        <Permission key={request.id} liveAgent={liveAgent} request={request} />
      ))}
      {!isInView && (
        <button
          className="button primary pointer"
          onClick={() => {
            box.current?.focus({ preventScroll: true });
            box.current?.scrollIntoView({ block: 'start' });
          }}
        >
          <Icon name="alert" />
          It asks for permission. Show the request
        </button>
      )}
    </div>
  );
}
