import { posix } from 'node:path';
import type { CommitFiles } from '../../project/commit-files';
import type { Kind } from '../../project/kinds';
import { isAside, isTest, type Language, PYTHON } from '../../project/languages';

type Commands = Partial<Record<Kind, string>>;

/** The first match wins, so a wrapper script is listed before the manifest that it goes with. */
const TESTS_BY_FILE = {
  // Without --workspace, Cargo tests only the crate at the top.
  'Cargo.toml': 'cargo test --workspace',
  'go.mod': 'go test ./...',
  gradlew: './gradlew test',
  'build.gradle': 'gradle test',
  'build.gradle.kts': 'gradle test',
  mvnw: './mvnw --batch-mode test',
  'pom.xml': 'mvn --batch-mode test',
  'mix.exs': 'mix deps.get && mix test',
};

/** pytest collects only files with these names, unless it is told of others. */
const isForPytest = (path: string): boolean =>
  /(^|\/)test_[^/]*\.py$|_test\.py$/.test(path) && !isAside(path);

/** The folders of a language's projects. One inside another belongs to the outer, unless it is a Go module. */
export function projectFolders(files: CommitFiles, language: Language): string[] {
  const folders = files.paths
    .filter((path) => language.manifests.test(posix.basename(path)) && !isAside(path) && !isTest(path))
    .map(posix.dirname);
  const isInside = (folder: string): boolean =>
    !files.has(`${folder}/go.mod`) &&
    folders.some((outer) => outer !== folder && (outer === '.' || folder.startsWith(`${outer}/`)));

  // Python needs no manifest.
  if (folders.length === 0 && language === PYTHON && files.paths.some(isForPytest)) return ['.'];
  return [...new Set(folders)].filter((folder) => !isInside(folder));
}

async function pythonCommands(files: CommitFiles, folder: string): Promise<Commands> {
  const has = (name: string): boolean => files.has(posix.join(folder, name));
  const read = (name: string): Promise<string> => files.read(posix.join(folder, name));
  const settings = await read('pyproject.toml');
  const poetry = has('poetry.lock') ? 'poetry install && poetry run ' : undefined;
  const runner = has('uv.lock') ? 'uv run ' : poetry;
  const hasTests =
    has('pytest.ini') ||
    settings.includes('[tool.pytest') ||
    files.paths.some((path) => (folder === '.' || path.startsWith(`${folder}/`)) && isForPytest(path));
  const usesTox = !runner && (await read('tox.ini')).includes('[testenv');
  const commands: Commands = {};
  if (hasTests) commands.test = usesTox ? 'tox -e py' : `${runner ?? 'python3 -m '}pytest`;
  if (settings.includes('[tool.ruff') || has('ruff.toml')) commands.lint = `${runner ?? ''}ruff check`;
  if (settings.includes('[tool.mypy') || has('mypy.ini')) commands.types = `${runner ?? ''}mypy .`;
  return commands;
}

/** The usual commands of a project that is not in JavaScript, and the file that shows them. */
export async function manifestCommands(
  files: CommitFiles,
  language: Language,
  folder: string,
): Promise<{ from: string; commands: Commands }> {
  const own = files.paths.filter(
    (path) => posix.dirname(path) === folder && language.manifests.test(posix.basename(path)),
  );
  const from = own[0] ?? 'its test files';
  if (language === PYTHON) return { from, commands: await pythonCommands(files, folder) };
  const [, test] =
    Object.entries(TESTS_BY_FILE).find(([name]) => own.includes(posix.join(folder, name))) ?? [];
  return { from, commands: { test } };
}
