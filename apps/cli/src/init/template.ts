import type { SetupPreset } from '@landq/config';
import { QueueName } from '@landq/contracts';
import { stringify } from 'yaml';
import type { RepositoryInfo } from './inspect';
import type { TestSetup } from './test-setup';

export const SCHEMA_FILE = 'landq.schema.json';

const NO_TESTS = "echo 'Nothing is tested: set build.command in landq.yaml'";

/** Formats text as a one-line YAML string, with quotes if YAML would otherwise read it as something else. */
const yamlScalar = (text: string): string =>
  text.includes('\n') ? JSON.stringify(text) : stringify(text, { lineWidth: 0 }).trimEnd();

const queueNameFor = (target = ''): string =>
  QueueName.safeParse(target.toLowerCase().replaceAll('/', '-')).data ?? 'main';

const yamlList = (items: string[]): string => `[${items.map((item) => `'${item}'`).join(', ')}]`;

const setupText = (preset: SetupPreset): string => `
      # Downloads packages once for each lockfile. Install scripts run in every build, as in a fresh clone.
      setup: { preset: ${preset} }`;

function reportsText({ reports, rerun }: Partial<TestSetup> = {}): string {
  return `
      # JUnit XML files. With them, a rejection names its tests, and landq learns which tests flake.
      ${reports ? `reports: ${yamlList(reports)}` : "# reports: ['reports/**/*.xml']"}
      # Runs only the failed tests. If one fails again, the build ends without a repeat.
      ${rerun ? `rerun: ${yamlScalar(rerun)}` : '# rerun: ./rerun-failed.sh'}`;
}

const ignoreText = (globs: string[] = []): string =>
  globs.length > 0
    ? `\n    # These files affect no scope, since no build reads them.\n    ignore: ${yamlList(globs)}`
    : '';

export function configText({ remote, target, tests, ignore }: RepositoryInfo): string {
  const parts = tests?.scopes === 'nx' ? 'Nx projects' : 'packages';
  const scopes = tests?.scopes
    ? `    # Changes to unrelated ${parts} neither wait for nor restart one another.\n    scopes: ${tests.scopes}${ignoreText(ignore)}`
    : `    # With "all", each change is built on top of those ahead of it. Name the parts that can be tested
    # alone, and unrelated changes go side by side; a build finds its parts in $LANDQ_SCOPES.
    scopes: all
    # scopes: { paths: { web: ['apps/web/**', 'libs/ui/**'], api: ['apps/api/**'] } }`;

  return `# yaml-language-server: $schema=./${SCHEMA_FILE}
queues:
  # A queue is one repository and one target branch. Its requests are named after it.
  ${yamlScalar(queueNameFor(target))}:
    # A git URL, or a path from this file. landq fetches and pushes as the user who runs it.
    repo: ${yamlScalar(remote?.url ?? '.')}
    # The branch that changes land on; without this key, the remote's default branch.
    ${target ? `target: ${yamlScalar(target)}` : '# target: main'}
    # squash, rebase or merge
    strategy: squash
    # How many builds may run at once.
    buildBudget: 4

    build:${tests?.setup ? setupText(tests.setup) : ''}
      # Runs through sh in a fresh clone of what would land. Exit 0 passes.
      command: ${yamlScalar(tests?.command ?? NO_TESTS)}${reportsText(tests)}
      # A command gets no other variables of yours, and sees neither your home nor this machine's loopback.
      # env: { MODE: test, DB_URL: { fromEnv: TEST_DB_URL } }
      # readable: [~/.m2/settings.xml]
      # hostPorts: [5432]
      timeout: 30m
      # How often a failed build is repeated as a whole before its failure counts.
      retries: 0

${scopes}

    # Slower checks that run on the target after landing, and keep track of its last green commit.
    # verify:
    #   command: ./slow-tests.sh
`;
}
