import type { CommitFiles } from '../../project/commit-files';
import { readManifest } from '../../project/manifest';
import { scriptNamedBy } from '../../project/reach';
import { callsIn, isOneCall, quote } from '../../project/shell';

/** The one command that a step comes down to, through package scripts that do nothing else. */
export interface Core {
  text: string;
  words: string[];
  /** The scripts that lead to it. */
  names: string[];
  /** One of them has a `pre` or `post` script. */
  hasHooks: boolean;
}

export async function coreOf(files: CommitFiles, script: string): Promise<Core | undefined> {
  const { scripts } = await readManifest(files);
  const names: string[] = [];
  for (let text = script.trim(); isOneCall(text) && !/^\w+=/.test(text);) {
    const words = callsIn(text)[0]?.words ?? [];
    const name = scriptNamedBy(words);
    const body = name && scripts[name];
    if (!body)
      return {
        text,
        words,
        names,
        hasHooks: names.some((its) => scripts[`pre${its}`] ?? scripts[`post${its}`]),
      };
    if (words.at(-1) !== name || names.includes(name)) return undefined;
    names.push(name);
    text = body.trim();
  }
  return undefined;
}

/**
 * A command that was made from the text of some scripts would not follow a later edit of them. So it runs only while
 * `package.json` has that text, and the step runs as it is written otherwise.
 */
export async function whileUnedited(
  files: CommitFiles,
  { names }: Core,
  {
    shortcut,
    asWritten,
    also = [],
    skipsHooks,
  }: { shortcut: string; asWritten: string; also?: string[]; skipsHooks: boolean },
): Promise<string> {
  const { scripts } = await readManifest(files);
  const manifest = await files.read('package.json');
  const conditions = names.flatMap((name) => {
    const entry = (gap: string): string => `${JSON.stringify(name)}:${gap}${JSON.stringify(scripts[name])}`;
    const isThere = `grep -qF ${quote(manifest.includes(entry('')) ? entry('') : entry(' '))} package.json`;
    return skipsHooks ? [isThere, `! grep -qE ${quote(`"(pre|post)${name}" *:`)} package.json`] : [isThere];
  });
  const all = [...also, ...conditions];
  return all.length === 0 ? shortcut : `if ${all.join(' && ')}\nthen ${shortcut}\nelse ${asWritten}; fi`;
}
