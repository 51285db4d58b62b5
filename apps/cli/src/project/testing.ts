import { commitFiles, type CommitFiles } from './commit-files';

/** A value that is not text stands for its JSON. */
export type Contents = Record<string, unknown>;

export const textOf = (content: unknown): string =>
  typeof content === 'string' ? content : JSON.stringify(content, null, 2);

export const filesWith = (contents: Contents): CommitFiles =>
  commitFiles(Object.keys(contents), async (name) => textOf(contents[name]));
