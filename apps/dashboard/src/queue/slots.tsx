import type { BuildView } from '@landq/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useSlots } from '../data/queries';
import { Card } from '../parts/layout';
import { requestPath } from '../parts/names';
import { Loaded } from '../parts/states';
import { StatusIcon } from '../parts/status';
import { Elapsed } from '../parts/time';

const SHOWN = 12;

function pathInWords({ requests }: BuildView): string {
  const [head, ...beneath] = requests.toReversed();
  if (!head) return 'the target by itself';
  const named =
    beneath.length > 3 ? `${beneath[0]} and ${beneath.length - 1} others` : beneath.reverse().join(', ');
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
          <span className="row-gist">{pathInWords(build)}</span>
        </span>
        <span className="row-times">{build.startedAt && <Elapsed from={build.startedAt} />}</span>
      </Link>
    </li>
  );
}

export function Slots(): ReactNode {
  return (
    <Card title="CI slots">
      <Loaded query={useSlots()}>
        {(builds) => (
          <>
            <ul className="rows brief">
              {builds.slice(0, SHOWN).map((build) => (
                <Slot key={build.id} build={build} />
              ))}
            </ul>
            {builds.length === 0 && <p className="none">Every slot is free.</p>}
            {builds.length > SHOWN && <p className="none">and {builds.length - SHOWN} more</p>}
          </>
        )}
      </Loaded>
    </Card>
  );
}
