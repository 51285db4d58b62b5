import type { CommitFiles } from './commit-files';
import { type PackageManager, readManifest } from './packages';

/** How to make a known test runner write JUnit XML, and run only some of its tests. */
export interface Reporting {
  /** The test command, with the flags that turn reports on. */
  test: string;
  reports: string[];
  rerun?: string;
}

const REPORT = 'landq-junit.xml';

/** Prints a regular expression that matches the failed tests' names, after `prepare` has been applied to each. */
const namePattern = (prepare: string): string =>
  `"$(node -p 'fs.readFileSync(process.env.LANDQ_FAILED_TESTS, "utf8").trim().split("\\n").map((line) => JSON.parse(line).name${prepare}.replace(/[^\\w ]/g, (c) => c < "~" ? "\\\\" + c : c)).join("|")')"`;

/** Node 20 escapes the quotes in a name twice. */
const NODE_QUOTES = '.replaceAll("&quot;", String.fromCharCode(34))';

/** Flags can be added to a script only if it is one plain call of the runner. */
const isOnly = (runner: string, script: string): boolean =>
  new RegExp(`^${runner}( [^;&|]*)?$`).test(script.trim());

/** Sets reports up for a package whose `test` script is a call of Vitest, Jest or Node's own runner. */
export async function nodeReporting(
  manager: PackageManager,
  files: CommitFiles,
): Promise<Reporting | undefined> {
  const { scripts, dependencies, devDependencies } = await readManifest(files, 'package.json');
  const script = scripts?.test ?? '';
  // Only npm needs to be told that the flags are for the script.
  const test = manager.test.replace(/^npm test$/, '$& --');
  const reporting = (command: string, rerun: string): Reporting => ({
    test: command,
    reports: [REPORT],
    rerun,
  });

  if (isOnly('vitest', script)) {
    const command = `${test} --run --reporter=default --reporter=junit --outputFile.junit=${REPORT}`;
    return reporting(command, `${command} -t ${namePattern('.split(" > ").at(-1)')}`);
  }
  if (isOnly('jest', script) && { ...dependencies, ...devDependencies }['jest-junit']) {
    const command = `JEST_JUNIT_OUTPUT_FILE=${REPORT} JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true ${test} --reporters=default --reporters=jest-junit`;
    return reporting(command, `${command} -t ${namePattern('.trim()')}`);
  }
  if (isOnly('node --test', script)) {
    // Node takes flags that follow a path for more paths, so they are put into the script's own words.
    const flags = `--test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=${REPORT}`;
    const withFlags = (more: string): string =>
      script.trim().replace('node --test', () => `node --test ${flags}${more}`);
    const hasHooks = scripts?.pretest ?? scripts?.posttest;
    // Yarn may need its own loader for `node` to find packages.
    return hasHooks || test.startsWith('yarn')
      ? undefined
      : reporting(withFlags(''), withFlags(` --test-name-pattern=${namePattern(NODE_QUOTES)}`));
  }
  return undefined;
}

/** Sets reports up for the test commands of other languages. */
export function reportingFor(command: string): Reporting | undefined {
  if (command.endsWith('pytest')) {
    const test = `${command} --junitxml=${REPORT}`;
    // pytest remembers what failed, in the checkout.
    return { test, reports: [REPORT], rerun: `${test} --last-failed` };
  }
  if (/mvnw? /.test(command)) return { test: command, reports: ['**/target/surefire-reports/TEST-*.xml'] };
  if (command.includes('gradlew')) return { test: command, reports: ['**/build/test-results/**/TEST-*.xml'] };
  return undefined;
}
