import type { BuildView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Card } from '../components/layout';
import { requestPath } from '../components/links';
import { ListRow } from '../components/row';
import { Loaded } from '../components/states';
import { StatusIcon } from '../components/status';
import { Elapsed } from '../components/time';
import { useActiveBuilds } from '../data/queries';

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
    <ListRow
      href={head ? `${requestPath(head)}?build=${build.id}` : `/builds/${build.id}`}
      icon={<StatusIcon status={build.status} />}
      gist={describePath(build)}
      times={build.startedAt && <Elapsed from={build.startedAt} />}
    >
      Build {build.id}
    </ListRow>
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
