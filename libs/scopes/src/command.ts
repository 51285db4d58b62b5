import { posix } from 'node:path';
import { type Clone, standIn } from '@landq/git';
import { EVERY_SCOPE } from '@landq/planner';
import { type AnalyserOptions, everyScope, type Method, redrawsScopes } from './method';
import { TargetCheckout } from './target-checkout';

/**
 * Finds scopes by running the user's command, which reads the changed paths and prints one scope on each
 * line.
 */
export function byCommand(command: string, options: AnalyserOptions): Method {
  // The command is handed the change's commits, which may be a fork's.
  const checkout = new TargetCheckout({ ...options, access: { ...options.access, secrets: {} } });
  const named = pathsNamedIn(command);

  return {
    dependsOnTarget: true,
    async affected({ target, from, to }, edits) {
      const paths = edits.map(({ path }) => path);
      // The command runs as it is on the target, so it cannot judge a change to its own script.
      const script = paths.find((path) => named.has(path));
      if (script) return redrawsScopes(`${script} is part of the scope command`);
      const unlistable = paths.find((path) => path.includes('\n'));
      if (unlistable) return everyScope(`the path ${JSON.stringify(unlistable)} has a line break`);

      const base = await asCommit(options.clone, from, target);
      const head = await asCommit(options.clone, to, base);
      const env = { LANDQ_BASE_SHA: base, LANDQ_HEAD_SHA: head };
      const input = `${paths.join('\n')}\n`;
      const output = await checkout.use(
        target,
        () => checkout.run({ name: 'the scope command', command, env, input }),
        [base, head],
      );
      const lines = output.split('\n').map((line) => line.trim());
      if (lines.includes(EVERY_SCOPE)) return everyScope('the scope command says so');
      return { scopes: lines.filter(Boolean) };
    },
    close: () => checkout.close(),
  };
}

/** Returns every path in the repository that a word of the command might name. */
function pathsNamedIn(command: string): Set<string> {
  const quoted = Array.from(command.matchAll(/(["'])(.*?)\1/g), (match) => match[2] ?? '');
  const words = [...quoted, ...command.replace(/["']/g, '').split(/[\s;&|<>()=`]+/)];
  const folders = ['.', ...words.filter((_, i) => words[i - 1] === 'cd')];
  const relative = words.map((word) => word.replace(/^\$\{?PWD\}?\//, ''));
  return new Set(folders.flatMap((folder) => relative.map((word) => posix.join(folder, word))));
}

/** Wraps a tree in a commit, because scripts use tools such as `git merge-base` that accept only commits. */
async function asCommit(clone: Clone, id: string, parent: string): Promise<string> {
  return (await clone.treeOf(id)) === id ? standIn(clone, id, [parent]) : id;
}
