import type { BuildView, RequestView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Icon } from '../components/icon';
import { requestPath, Sha } from '../components/links';
import { statusLabel, StatusIcon, toneOf } from '../components/status';
import { Elapsed } from '../components/time';
import { pathTrees, type PathSegment } from './path-tree';

const MAX_NODES_SHOWN = 3;

interface PathsProps {
  request: RequestView;
  chosen?: number;
  onChoose: (build: number) => void;
}

export const decidedBy = ({ receipt, reason }: RequestView, { id }: BuildView): boolean =>
  reason?.build === id || Boolean(receipt?.builds.includes(id));

/** Says whether a build decided the request or was discarded, which the build's status does not show. */
function outcomeOf(request: RequestView, build: BuildView): string | undefined {
  if (decidedBy(request, build)) return 'decided it';
  if (!request.endedAt) return build.inPlay ? undefined : 'ruled out';
  return request.status === 'landed' && build.status === 'passed' ? 'not needed' : 'ruled out';
}

function BuildLeaf({ build, request, chosen, onChoose }: PathsProps & { build: BuildView }): ReactNode {
  const { id, status, startedAt, endedAt } = build;
  const outcome = outcomeOf(request, build);
  const isDiscarded = outcome !== undefined && !decidedBy(request, build);
  return (
    <li className={isDiscarded ? 'spent' : undefined}>
      <span className="wire" />
      <button className={`leaf ${toneOf(status)}`} aria-pressed={id === chosen} onClick={() => onChoose(id)}>
        <StatusIcon status={status} />
        <span>
          <strong>Build {id}</strong> <span className="leaf-status">{statusLabel(status)}</span>
        </span>
        <small>{outcome ?? (startedAt && <Elapsed from={startedAt} to={endedAt} />)}</small>
      </button>
    </li>
  );
}

function Branch({
  segment: { requests, builds, next },
  ...props
}: PathsProps & { segment: PathSegment }): ReactNode {
  const hidden = requests.length > MAX_NODES_SHOWN ? requests.slice(0, 1 - MAX_NODES_SHOWN) : [];
  return (
    <>
      {hidden.length > 0 && (
        <span className="node" title={hidden.join(', ')}>
          {hidden.length} others
        </span>
      )}
      {requests.slice(hidden.length).map((id) => (
        <Link key={id} className={id === props.request.id ? 'node own' : 'node'} href={requestPath(id)}>
          {id}
        </Link>
      ))}
      <ul>
        {builds.map((build) => (
          <BuildLeaf key={build.id} build={build} {...props} />
        ))}
        {next.map((segment) => (
          <li key={segment.requests[0]}>
            <Branch segment={segment} {...props} />
          </li>
        ))}
      </ul>
    </>
  );
}

export function Paths({ builds, ...props }: PathsProps & { builds: BuildView[] }): ReactNode {
  if (builds.length === 0) {
    return (
      <p className="none">
        {props.request.endedAt ? 'No build of it is on record.' : 'No build has begun yet.'}
      </p>
    );
  }
  return (
    <div className="paths">
      {pathTrees(builds).map(([sha, segment]) => (
        <div key={sha} className="tree">
          <span className="node target" title="The target that these were built on">
            <Icon name="commit" />
            <Sha of={sha} />
          </span>
          <Branch segment={segment} {...props} />
        </div>
      ))}
    </div>
  );
}
