import type { BuildView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useActiveBuilds } from '../data/queries';
import { Card } from '../components/layout';
import { requestPath } from '../components/links';
import { Loaded } from '../components/states';
import { StatusIcon } from '../components/status';
import { Elapsed } from '../components/time';

const MAX_BUILDS_SHOWN = 12;

function describePath(build: BuildView): string {
  const [head, ...ahead] = build.requests.toReversed();
  if (build.try) return `try ${build.try}, which lands nothing`;
  if (!head) return 'the target by itself';
  const named = ahead.length > 3 ? `${ahead[0]} and ${ahead.length - 1} others` : ahead.reverse().join(', ');
  return `${head} on ${named || 'the target'}`;
}

function Slot({ build }: { build: BuildView }): ReactNode {
  const head = build.requests.at(-1);
  return (
    <li>
      <Link className="row" href={head ? `${requestPath(head)}?build=${build.id}` : `/builds/${build.id}`}>
        <StatusIcon status={build.status} />
        <span className="row-text">
          <span className="row-title">Build {build.id}</span>
          <span className="row-gist">{describePath(build)}</span>
        </span>
        <span className="row-times">{build.startedAt && <Elapsed from={build.startedAt} />}</span>
      </Link>
    </li>
  );
}

export function Slots(): ReactNode {
  return (
    <Card title="CI slots">
      <Loaded query={useActiveBuilds()}>
        {(builds) => (
          <>
            <ul className="rows brief">
              {builds.slice(0, MAX_BUILDS_SHOWN).map((build) => (
                <Slot key={build.id} build={build} />
              ))}
            </ul>
            {builds.length === 0 && <p className="none">Every slot is free.</p>}
            {builds.length > MAX_BUILDS_SHOWN && (
              <p className="none">and {builds.length - MAX_BUILDS_SHOWN} more</p>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
