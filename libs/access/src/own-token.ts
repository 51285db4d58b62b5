import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hashSecret, newSecret } from '@landq/storage';
import type { Settings } from '@landq/worker';

/** LANDQ_TOKEN, or else the token in the data folder, which is made on first start. */
export async function ownToken({ token, dataDir }: Settings): Promise<string> {
  if (token) return token;
  const file = join(dataDir, 'token');
  const stored = (await readFile(file, 'utf8').catch(() => '')).trim();
  if (stored) return stored;
  const made = newSecret('lq');
  await writeFile(file, `${made}\n`, { mode: 0o600 });
  return made;
}

export const isOwnToken = async (settings: Settings, token: string): Promise<boolean> =>
  hashSecret(token) === hashSecret(await ownToken(settings));
