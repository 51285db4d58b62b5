import type { PermissionRequestView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Action } from '../components/action';
import { Patch } from './activity';
import type { LiveAgent } from './live-agent';

export function Permission({
  liveAgent,
  request: { id, kind, title, detail },
}: {
  liveAgent: LiveAgent;
  request: PermissionRequestView;
}): ReactNode {
  const answer = (allow: boolean) => (): Promise<void> =>
    liveAgent.call('agent.answerPermission', { permissionId: id, allow });
  return (
    <div className="questions activity" role="group" aria-label="Permission request">
      <p>
        <span className="chip">{kind}</span> May it go on with <bdi className="as-written">{title}</bdi>?
      </p>
      {detail && (kind === 'edit' ? <Patch text={detail} /> : <pre tabIndex={0}>{detail}</pre>)}
      <div className="buttons">
        <Action label="Refuse" look="danger" needs="submit" run={answer(false)} />
        <Action label="Allow" look="primary" needs="submit" run={answer(true)} />
      </div>
    </div>
  );
}
