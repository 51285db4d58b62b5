import type { CommitFiles } from '../project/commit-files';

/** Tools that keep a note for each change until the next release. `check` finds a script that reads the notes. */
const RELEASE_NOTES = [
  { marker: /^\.changeset\//, glob: '.changeset/**/*.md', check: /\bchangeset status\b/ },
  { marker: /^\.yarn\/versions\//, glob: '.yarn/versions/*.yml', check: /\byarn version check\b/ },
  { marker: /^\.nx\/version-plans\//, glob: '.nx/version-plans/*.md', check: /\bplan:check\b/ },
  {
    marker: /^beachball\.config\.|^change\/.*-[\da-f-]{36}\.json$/,
    glob: 'change/*.json',
    check: /\bbeachball check\b/,
  },
];

/** The scripts that a build runs, with their `pre` and `post` scripts and parts such as `test:unit`. */
const BUILD_SCRIPT = /"(pre|post)?(test|build|install|prepare)(:[^"]*)?"\s*:.*/g;

/** Returns globs for the release notes that the project keeps, unless its build reads them. */
export async function detectIgnored(files: CommitFiles): Promise<string[]> {
  const kept = RELEASE_NOTES.filter(({ marker }) => files.paths.some((path) => marker.test(path)));
  if (kept.length === 0) return [];
  const scripts = (await files.read('package.json')).match(BUILD_SCRIPT) ?? [];
  const settings = await Promise.all(
    ['turbo.json', 'turbo.jsonc', 'nx.json'].filter(files.has).map(files.read),
  );
  return kept
    .filter(({ glob, check }) => {
      const folder = glob.replace(/\*.*/, '');
      return ![...scripts, ...settings].some((text) => check.test(text) || text.includes(folder));
    })
    .map(({ glob }) => glob);
}
