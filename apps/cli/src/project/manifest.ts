import { posix } from 'node:path';
import { messageOf, UserError } from '@landq/faults';
import { z } from 'zod';
import type { CommitFiles } from './commit-files';

const Strings = z.record(z.string(), z.string()).catch({});
const Manifest = z.looseObject({
  scripts: Strings,
  dependencies: Strings,
  devDependencies: Strings,
  engines: Strings,
  packageManager: z.string().catch(''),
});
export type Manifest = z.infer<typeof Manifest>;

/** Reads a folder's `package.json`. A folder without one gives an empty manifest. */
export async function readManifest(files: CommitFiles, folder = '.'): Promise<Manifest> {
  const path = posix.join(folder, 'package.json');
  try {
    return Manifest.parse(files.has(path) ? JSON.parse(await files.read(path)) : {});
  } catch (error) {
    throw new UserError('bad-manifest', `${path} is not valid: ${messageOf(error)}`);
  }
}
