import { posix } from 'node:path';
import type { Reached } from './reach';

export interface Language {
  name: string;
  sources: RegExp;
  /** The names of the files that mark the top of a project or a package. */
  manifests: RegExp;
  /** The programs that build or test it. */
  programs: RegExp;
}

export const JAVASCRIPT: Language = {
  name: 'JavaScript',
  sources: /(?<!\.d)\.([cm]?[jt]sx?|vue|svelte)$/,
  manifests: /^(package\.(json5?|yaml)|project\.json)$/,
  programs: /^(node|np[mx]|pnp[mx]|yarn|bunx?|deno|nr|turbo|nx|jest|vitest|mocha|ava|tap|tsx)$/,
};

export const PYTHON: Language = {
  name: 'Python',
  sources: /\.py$/,
  manifests: /^(pyproject\.toml|setup\.(py|cfg)|(pytest|tox)\.ini|requirements\.txt)$/,
  programs: /^(python[\d.]*|pip3?|pytest|tox|nox|uvx?|poetry|pdm|hatch|pipenv|coverage|mypy|ruff)$/,
};

export const SHELL: Language = { name: 'shell', sources: /\.sh$/, manifests: /^$/, programs: /^bats$/ };

export const LANGUAGES: Language[] = [
  JAVASCRIPT,
  PYTHON,
  { name: 'Rust', sources: /\.rs$/, manifests: /^Cargo\.toml$/, programs: /^(cargo|cross)$/ },
  { name: 'Go', sources: /\.go$/, manifests: /^go\.mod$/, programs: /^(go|gotestsum)$/ },
  {
    name: 'Java',
    sources: /\.(java|kt|scala)$/,
    manifests: /^(pom\.xml|build\.gradle(\.kts)?|gradlew|mvnw)$/,
    programs: /^(mvnw?|gradlew?)$/,
  },
  { name: 'Elixir', sources: /\.ex$/, manifests: /^mix\.exs$/, programs: /^mix$/ },
  {
    name: 'Ruby',
    sources: /\.rb$/,
    manifests: /^Gemfile$|\.gemspec$/,
    programs: /^(ruby|bundle|rake|rspec|rails)$/,
  },
  { name: 'PHP', sources: /\.php$/, manifests: /^composer\.json$/, programs: /^(php|composer|phpunit)$/ },
  { name: 'C#', sources: /\.cs$/, manifests: /\.csproj$/, programs: /^dotnet$/ },
  { name: 'Swift', sources: /\.swift$/, manifests: /^Package\.swift$/, programs: /^swift$/ },
  {
    name: 'C',
    sources: /\.(c|cc|cpp)$/,
    manifests: /^(CMakeLists\.txt|meson\.build)$/,
    programs: /^(cmake|ctest|meson)$/,
  },
  SHELL,
];

/** The languages whose programs do the work of some commands. A package script may well call another language's. */
export function languagesOf(reached: Reached[]): Language[] {
  const found = reached
    .filter(({ isFollowed }) => !isFollowed)
    .flatMap(({ words: [program = ''], isInPackage }) => {
      const named = LANGUAGES.find(({ programs }) => programs.test(posix.basename(program)));
      return named ?? (isInPackage ? JAVASCRIPT : []);
    });
  return [...new Set(found)];
}

const ASIDE =
  /(^|\/)(\.[^/]+|_*(examples?|samples?|demos?|playgrounds?|docs?|website|fixtures?|testdata|mocks?|templates?|bench(es|marks?)?|perf|fuzz|scripts?|tools|vendor|third_party|node_modules)_*)\//i;

/** Whether a file is in a folder of examples, fixtures, tools or the like, and so no part of the product. */
export const isAside = (path: string): boolean => ASIDE.test(path);

/** Whether a file's own name says that it holds tests. */
export const isNamedAsTest = (path: string): boolean =>
  /(^|[._-])(tests?|specs?)([._-].*)?\.\w+$|Tests?\.\w+$/.test(posix.basename(path));

/** This also counts the helpers in a folder of tests. */
export const isTest = (path: string): boolean =>
  isNamedAsTest(path) || /(^|\/)_*(tests?|specs?|e2e)_*\//.test(path);
