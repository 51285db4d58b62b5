import type { RequestView } from '@landq/contracts';
import { Fragment, type ReactNode, useState } from 'react';
import { Card } from './layout';
import { SHOW_MORE_STEP, ShowMore } from './show-more';

interface Props {
  requests: RequestView[];
  shownAtFirst: number;
  rowOf(request: RequestView): ReactNode;
  aside?: ReactNode;
}

export function YourChanges({ requests, shownAtFirst, rowOf, aside }: Props): ReactNode {
  const [shown, setShown] = useState(shownAtFirst);
  if (requests.length === 0) return null;
  return (
    <Card title="Your changes" aside={aside}>
      <ul className="rows">
        {requests.slice(0, shown).map((request) => (
          <Fragment key={request.id}>{rowOf(request)}</Fragment>
        ))}
      </ul>
      <ShowMore
        hidden={requests.length - shown}
        noun="request"
        onClick={() => setShown(shown + SHOW_MORE_STEP)}
      />
    </Card>
  );
}
