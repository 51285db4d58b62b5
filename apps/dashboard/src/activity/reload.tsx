import { reloadConfig } from '@landq/client';
import type { ReloadView } from '@landq/contracts';
import { type ReactNode, useState } from 'react';
import { Action, ReasonField, reasonIn } from '../components/action';
import { cache } from '../data/cache';
import { useCurrentQueue } from '../data/current-queue';

/** The first press checks the gateway's file and shows what would change. Only a confirmation puts it in force. */
export function ReloadAction(): ReactNode {
  const { connection } = useCurrentQueue().api;
  const [preview, setPreview] = useState<ReloadView>();

  async function check(): Promise<string | undefined> {
    const found = await reloadConfig(connection, { dryRun: true });
    setPreview(found);
    return found.changes.length === 0
      ? `The file is the same as version ${found.version}, which is in force.`
      : undefined;
  }

  async function reload(fields: FormData): Promise<string> {
    const { version } = await reloadConfig(connection, { digest: preview?.digest, reason: reasonIn(fields) });
    void cache.invalidateQueries({ queryKey: ['account'] });
    return `Version ${version} of the config is in force.`;
  }

  const body = (
    <>
      <p>It changes {preview?.details.join(', ')}.</p>
      {preview?.voids.length === 0 && <p>It voids no build and no request.</p>}
      {preview?.voids.map((loss) => (
        <strong key={loss}>{loss}</strong>
      ))}
      <ReasonField />
    </>
  );
  return (
    <Action
      label="Reload config"
      icon="retry"
      needs="admin"
      confirm={{ title: 'Reload the config?', label: 'Put it in force', body, prepare: check }}
      run={reload}
    />
  );
}
