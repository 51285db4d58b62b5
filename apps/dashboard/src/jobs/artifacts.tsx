import { formatSize } from '@landq/client';
import type { JobView } from '@landq/contracts';
import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Action } from '../components/action';
import { Card } from '../components/layout';
import { ListRow } from '../components/row';
import { SHOW_MORE_STEP, ShowMore } from '../components/show-more';
import { useCurrentQueue } from '../data/current-queue';
import { pluralize } from '../format';
import { saveFile } from '../save-file';

const SHOWN_AT_FIRST = 10;
const DOWNLOAD_MS = 10 * 60_000;

/** It shows nothing for a job that left no files. */
export function Artifacts({ job: { id, endedAt } }: { job: JobView }): ReactNode {
  const { api, queue } = useCurrentQueue();
  const [shown, setShown] = useState(SHOWN_AT_FIRST);
  // The list is whole before its job ends, and never changes afterwards.
  const { data: files = [] } = useQuery({
    queryKey: ['artifacts', queue, id],
    queryFn: () => api.artifacts(id),
    enabled: endedAt !== null,
    refetchInterval: ({ state }) => state.status === 'error' && 2_000,
  });
  if (files.length === 0) return null;

  async function download(path: string): Promise<void> {
    const response = await api.artifact(id, path, AbortSignal.timeout(DOWNLOAD_MS));
    saveFile(path.slice(path.lastIndexOf('/') + 1), await response.blob());
  }
  return (
    <Card title="Artifacts" aside={pluralize(files.length, 'file')}>
      <ul className="rows brief artifacts">
        {files.slice(0, shown).map(({ path, size }) => (
          <ListRow
            key={path}
            text={<bdi>{path}</bdi>}
            times={formatSize(size)}
            action={
              <Action label="Save" icon="download" look="plain" needs="read" run={() => download(path)} />
            }
          />
        ))}
      </ul>
      <ShowMore hidden={files.length - shown} noun="file" onClick={() => setShown(shown + SHOW_MORE_STEP)} />
    </Card>
  );
}
