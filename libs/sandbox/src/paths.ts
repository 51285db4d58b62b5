import { realpathSync } from 'node:fs';

/** Whether `path` is `folder` or lies in it. Both must be absolute and normalised. */
export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);

/** Returns nothing for a path that does not exist, or that this user may not reach. */
export function realPathOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}
