import type { BuildView, RequestView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Icon } from '../parts/icon';
import { requestPath, Sha } from '../parts/names';
import { inWords, StatusIcon, toneOf } from '../parts/status';
import { Elapsed } from '../parts/time';
import { pathTrees, type Stretch } from './path-tree';

const LONGEST_STRETCH = 3;

interface PathsProps {
  request: RequestView;
  chosen?: number;
  onChoose: (build: number) => void;
}

export const decided = ({ receipt, reason }: RequestView, { id }: BuildView): boolean =>
  reason?.build === id || Boolean(receipt?.builds.includes(id));

/** What became of a path, where the build's own status does not tell. */
function fateOf(request: RequestView, build: BuildView): string | undefined {
  if (decided(request, build)) return 'decided it';
  if (!request.endedAt) return build.inPlay ? undefined : 'ruled out';
  return request.status === 'landed' && build.status === 'passed' ? 'not needed' : 'ruled out';
}

function BuildLeaf({ build, request, chosen, onChoose }: PathsProps & { build: BuildView }): ReactNode {
  const { id, status, startedAt, endedAt } = build;
  const fate = fateOf(request, build);
  const isSpent = fate !== undefined && !decided(request, build);
  return (
    <li className={isSpent ? 'spent' : undefined}>
      <span className="wire" />
      <button className={`leaf ${toneOf(status)}`} aria-pressed={id === chosen} onClick={() => onChoose(id)}>
        <StatusIcon status={status} />
        <span>
          <strong>Build {id}</strong> <span className="leaf-status">{inWords(status)}</span>
        </span>
        <small>{fate ?? (startedAt && <Elapsed from={startedAt} to={endedAt} />)}</small>
      </button>
    </li>
  );
}

function Branch({
  stretch: { requests, builds, next },
  ...props
}: PathsProps & { stretch: Stretch }): ReactNode {
  const hidden = requests.length > LONGEST_STRETCH ? requests.slice(0, 1 - LONGEST_STRETCH) : [];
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
        {next.map((stretch) => (
          <li key={stretch.requests[0]}>
            <Branch stretch={stretch} {...props} />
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
      {pathTrees(builds).map(([sha, stretch]) => (
        <div key={sha} className="tree">
          <span className="node target" title="The target that these were built on">
            <Icon name="commit" />
            <Sha of={sha} />
          </span>
          <Branch stretch={stretch} {...props} />
        </div>
      ))}
    </div>
  );
}
