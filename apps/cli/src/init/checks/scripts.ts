import { posix } from 'node:path';
import type { CommitFiles } from '../../project/commit-files';
import type { Kind } from '../../project/kinds';
import type { Manifest } from '../../project/manifest';
import { reachOf } from '../../project/reach';
import { canSetUp, type Packages, runScript } from '../packages';

/** The usual names of the scripts and goals of each kind. Of each inner list, the first that exists is taken. */
const USUAL_NAMES: Record<Kind, string[][]> = {
  lint: [
    ['lint:check', 'lint:ci', 'lint'],
    [
      'format:check',
      'format-check',
      'fmt:check',
      'fmt-check',
      'check:format',
      'check-format',
      'prettier:check',
    ],
  ],
  types: [
    [
      'typecheck',
      'type-check',
      'check-types',
      'check:types',
      'check:type',
      'type-tests',
      'types:check',
      'test:types',
      'lint:types',
      'types',
      'tsc',
    ],
  ],
  test: [['test', 'test:ci', 'test:run', 'tests']],
  build: [['build']],
};

export const usualNames = (kind: Kind, exists: (name: string) => boolean): string[] =>
  USUAL_NAMES[kind].flatMap((names) => names.find(exists) ?? []);

/** A script that never ends, or that only stands in for one. */
const NO_CHECK =
  /--watch(All)?(?![=\w])|\bwatch\b(?!=)|no test specified|^\s*(echo [^&|;]*|true|exit 0)?\s*$/;

function scriptsOfKind({ scripts }: Manifest, kind: Kind): string[] {
  const isCheck = (name: string): boolean => !NO_CHECK.test(scripts[name] ?? '');
  const names = usualNames(kind, isCheck);
  if (names.length > 0 || kind !== 'test') return names;
  return Object.keys(scripts).filter(
    (name) => /^test[:-]/.test(name) && !/watch|update|debug|ui|dev|cov|fix/.test(name) && isCheck(name),
  );
}

/** Whether a command runs the scripts of the workspace's packages. */
const delegates = (words: string[]): boolean =>
  words.some((word) =>
    /^(turbo|nx|lerna|workspaces|-r|-ws|-F|--(recursive|workspaces?|filter))(=|$)/.test(word),
  );

/** The commands of one kind that a project's scripts offer. A suite at the top does not stand for the packages' own. */
export async function scriptCommands(
  files: CommitFiles,
  packages: Packages,
  folder: string,
  kind: Kind,
): Promise<string[]> {
  const { manager, top, members } = packages;
  const atTop = scriptsOfKind(top, kind).map((name) => runScript(manager, name));
  const reached = await reachOf(files, atTop.join('\n'), folder);
  if (atTop.length > 0 && (kind !== 'test' || reached.some(({ words }) => delegates(words)))) return atTop;

  const names = [...new Set([...members.values()].flatMap((member) => scriptsOfKind(member, kind)))];
  if (files.has(posix.join(folder, 'nx.json'))) {
    const projects = await Promise.all(
      files.paths.filter((path) => path.endsWith('project.json')).map(files.read),
    );
    // Nx's plugins infer targets that no file names, so it is always asked for tests.
    const named = usualNames(
      kind,
      (name) => name === 'test' || projects.some((text) => text.includes(`"${name}"`)),
    );
    return [
      ...atTop,
      ...[...new Set([...names, ...named])].map((name) => `${manager.exec} nx run-many -t ${name}`),
    ];
  }
  const turbo = await turboSettings(files, folder);
  const inPackages = (name: string): string =>
    turbo.includes(`"${name}"`) ? `${manager.exec} turbo run ${name}` : `${manager.inPackages.all} ${name}`;
  return [...atTop, ...names.map(inPackages)];
}

export const turboSettings = async (files: CommitFiles, folder = '.'): Promise<string> =>
  (await files.read(posix.join(folder, 'turbo.json'))) || files.read(posix.join(folder, 'turbo.jsonc'));

/** Whether a package's entry point is a file that only a build makes, so that whatever imports it needs the build. */
export function needsBuild(files: CommitFiles, { top, members }: Packages, folder: string): boolean {
  const stringsIn = (value: unknown): string[] =>
    typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn);
  return [[folder, top] as const, ...members].some(([its, { main, exports, bin }]) =>
    stringsIn([main, exports, bin]).some(
      (path) => /^[^*]+\.[cm]?js$/.test(path) && !files.has(posix.join(its, path)),
    ),
  );
}

/** The install that a project needs in its jobs, if the queue's set-up does not make it. */
export function installCommands(packages: Packages, folder: string): string[] {
  if (folder === '.' && canSetUp(packages)) return [];
  const { manager, isLocked } = packages;
  return [manager.program === 'npm' && isLocked ? 'npm ci' : `${manager.program} install`];
}
