import { posix } from 'node:path';
import { standIn, type Clone } from '@landq/git';
import { EVERY_SCOPE } from '@landq/planner';
import { everything, type AnalyserOptions, type Method } from './method';
import { Workshop } from './workshop';

export function byCommand(command: string, options: AnalyserOptions): Method {
  const workshop = new Workshop(options);
  const named = pathsNamedIn(command);

  return {
    readsTarget: true,
    async affected({ target, from, to }, edits) {
      const paths = edits.map(({ path }) => path);
      const script = paths.find((path) => named.has(path));
      if (script) return everything(`${script} is part of the scope command`);
      const unlistable = paths.find((path) => path.includes('\n'));
      if (unlistable) return everything(`the path ${JSON.stringify(unlistable)} has a line break`);

      const base = await asCommit(options.clone, from, target);
      const env = { LANDQ_BASE_SHA: base, LANDQ_HEAD_SHA: await asCommit(options.clone, to, base) };
      const output = await workshop.at(target, (cwd) =>
        workshop.run({ name: 'the scope command', command, cwd, env, input: `${paths.join('\n')}\n` }),
      );
      const lines = output.split('\n').map((line) => line.trim());
      if (lines.includes(EVERY_SCOPE)) return everything('the scope command says so');
      return { scopes: lines.filter(Boolean) };
    },
    close: () => workshop.close(),
  };
}

/** Every word of the command, read as a path in the repository. */
function pathsNamedIn(command: string): Set<string> {
  const quoted = Array.from(command.matchAll(/(["'])(.*?)\1/g), (match) => match[2] ?? '');
  const words = [...quoted, ...command.replace(/["']/g, '').split(/[\s;&|<>()=`]+/)];
  const folders = ['.', ...words.filter((_, i) => words[i - 1] === 'cd')];
  const relative = words.map((word) => word.replace(/^\$\{?PWD\}?\//, ''));
  return new Set(folders.flatMap((folder) => relative.map((word) => posix.join(folder, word))));
}

/** Scripts expect commits, and tools such as `git merge-base` take nothing else. */
async function asCommit(clone: Clone, id: string, parent: string): Promise<string> {
  return (await clone.treeOf(id)) === id ? standIn(clone, id, [parent]) : id;
}
