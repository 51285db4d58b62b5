import { rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { QueueConfig } from '@landq/config';
import { type Clone, writeCommit } from '@landq/git';
import { matcherFor } from '@landq/scopes';
import type { CommitFiles } from '../../project/commit-files';
import { isAside, isNamedAsTest, isTest, type Language, LANGUAGES, SHELL } from '../../project/languages';

/** All the source files of one language in one part of a repository. A check that loads any of them must fail. */
export interface Break {
  language: Language;
  /** The scope, or the folder of the package. */
  part: string;
  paths: string[];
  /** The part has test files in that language. */
  hasTests: boolean;
}

const PARTS_FOR_EACH_LANGUAGE = 4;

/** A tool stops at a broken one of these before it has looked at any source. */
const SETTINGS =
  /(^|\/)(\.[^/]+|[^/]+\.(config|conf|setup|workspace|preset)\.[^/]+|(conftest|setup|noxfile|manage)\.py|build\.(rs|[cm]?[jt]s)|(gulp|Grunt|danger)file\.\w+)$/;

/** No language can parse this. */
const BROKEN = '<?php ) ] } landq broke this file on purpose\n';

/** Takes items at even steps, so that the sample does not depend on how names begin. */
const spread = <T>(items: T[], count: number): T[] =>
  items.filter(
    (_, at) => Math.floor(((at + 1) * count) / items.length) > Math.floor((at * count) / items.length),
  );

const sourcesIn = ({ paths }: CommitFiles, { sources }: Language): string[] =>
  paths.filter((path) => sources.test(path) && !isAside(path) && !SETTINGS.test(path));

function breaksIn(files: CommitFiles, language: Language, { scopes }: QueueConfig): Break[] {
  const named = Object.entries((typeof scopes === 'object' && scopes.paths) || {}).map(([name, globs]) => ({
    name,
    has: matcherFor(globs),
  }));
  const packages = new Set(
    files.paths
      .filter((path) => language.manifests.test(posix.basename(path)) && !isTest(path))
      .map(posix.dirname),
  );
  const packageOf = (folder: string): string =>
    folder === '.' || packages.has(folder) ? folder : packageOf(posix.dirname(folder));

  const parts = new Map<string, Break>();
  const sources = sourcesIn(files, language);
  for (const path of sources) {
    const part = named.find(({ has }) => has(path))?.name ?? packageOf(posix.dirname(path));
    const found = parts.get(part) ?? { language, part, paths: [], hasTests: false };
    parts.set(part, found);
    if (!isTest(path)) found.paths.push(path);
    // Tests of types are run by the compiler.
    else found.hasTests ||= !/\.test-d\.|types?\//.test(path);
  }
  // A few stray files, such as a Python project's scripts for the browser, are not a language of the project.
  if (packages.size === 0 && named.length === 0 && !sources.some(isNamedAsTest)) return [];
  const withSources = [...parts.values()].filter(({ paths }) => paths.length > 0);
  // Beside its packages, the top of a workspace holds only tools.
  const isTools = ({ part, paths }: Break): boolean =>
    part === '.' && withSources.length > 1 && !paths.some((path) => /^(src|lib)\//.test(path));
  return withSources.filter((one) => !isTools(one));
}

/** Chooses a few parts for each language, and first those that have tests. */
export function chooseBreaks(files: CommitFiles, config: QueueConfig): Break[] {
  const isIgnored = matcherFor(config.ignore ?? []);
  const heeded = { ...files, paths: files.paths.filter((path) => !isIgnored(path)) };
  // Beside another language, shell scripts are the project's tools.
  const chosen = LANGUAGES.filter((language) => language !== SHELL).flatMap((language) => {
    const all = breaksIn(heeded, language, config);
    const tested = spread(
      all.filter(({ hasTests }) => hasTests),
      PARTS_FOR_EACH_LANGUAGE,
    );
    return [
      ...tested,
      ...spread(
        all.filter(({ hasTests }) => !hasTests),
        PARTS_FOR_EACH_LANGUAGE - tested.length,
      ),
    ];
  });
  if (chosen.length > 0) return chosen;
  // With no manifest and no test files, the language with the most files is the project's.
  const plain = LANGUAGES.map((language) => ({
    language,
    part: '.',
    paths: sourcesIn(heeded, language).filter((path) => !isTest(path)),
    hasTests: false,
  }));
  return plain
    .filter(({ paths }) => paths.length > 0)
    .sort((a, b) => b.paths.length - a.paths.length)
    .slice(0, 1);
}

/** Makes a commit on top of `tip` in which the files are broken. It stays in the scratch clone. */
export async function commitBreak(clone: Clone, tip: string, { paths }: Break): Promise<string> {
  const env = { GIT_INDEX_FILE: join(clone.dir, 'break-index') };
  const blob = await clone.git(['hash-object', '-w', '--stdin'], { input: BROKEN });
  await clone.git(['read-tree', tip], { env });
  // The files are executable, so that a script fails for its content.
  await clone.git(['update-index', '-z', '--index-info'], {
    env,
    input: paths.map((path) => `100755 ${blob}\t${path}\0`).join(''),
  });
  const tree = await clone.git(['write-tree'], { env });
  await rm(env.GIT_INDEX_FILE);
  const author = { name: 'landq', email: 'landq@localhost', date: `${Math.floor(Date.now() / 1000)} +0000` };
  return writeCommit(clone, {
    tree,
    parents: [tip],
    message: 'test: break some files on purpose',
    author,
    committer: author,
  });
}
