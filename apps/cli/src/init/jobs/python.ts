import { posix } from 'node:path';
import type { CommitFiles } from '../../project/commit-files';
import { isAside, isTest, languagesOf, PYTHON } from '../../project/languages';
import type { Step } from '../checks/check';

/** The folders from which a project's own modules are imported. */
function importRoots({ paths, has }: CommitFiles): string[] {
  const roots = paths
    .filter((path) => path.endsWith('.py') && !isAside(path) && !isTest(path))
    .flatMap((path) => {
      const src = /^(.*?\/)?src(?=\/)/.exec(path)?.[0];
      if (src && !has(`${src}/__init__.py`)) return src;
      let folder = posix.dirname(path);
      const isInPackage = has(`${folder}/__init__.py`);
      while (folder !== '.' && has(`${folder}/__init__.py`)) folder = posix.dirname(folder);
      return isInPackage || folder === '.' ? folder : [];
    });
  const unique = [...new Set(roots)];
  // A package inside a folder with no `__init__.py` is still imported through the outer root.
  return unique.filter((root) => !unique.some((outer) => root.startsWith(`${outer}/`)));
}

/** The lines that make a job's Python see the checkout, and no other copy of the project that is installed. */
export function pythonPrelude(files: CommitFiles, steps: Step[]): string[] {
  const reached = steps.flatMap((step) => step.reached);
  if (!languagesOf(reached).includes(PYTHON)) return [];
  const lines = reached.map(({ words }) => words.join(' '));
  // CI starts from an empty Python that it may write to.
  if (lines.some((line) => /^(python[\d.]* -m |uv )?pip3? install /.test(line)))
    return ['python3 -m venv "$TMPDIR/venv"', '. "$TMPDIR/venv/bin/activate"'];
  if (lines.some((line) => /^(uv|poetry|tox|nox|pdm|hatch|pipenv) /.test(line))) return [];
  const roots = importRoots(files).map((root) =>
    `$PWD/${root.replace(/["$`\\]/g, '\\$&')}`.replace(/\/\.$/, ''),
  );
  return roots.length > 0 ? [`export PYTHONPATH="${roots.join(':')}\${PYTHONPATH:+:$PYTHONPATH}"`] : [];
}
