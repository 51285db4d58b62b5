import type { CommitFiles } from './commit-files';
import { type PackageManager, readManifest } from './packages';

/** How to make a known test runner write JUnit XML, leave out quarantined tests, and rerun failed ones. */
export interface Reporting {
  /** The test command, with the flags that turn reports on. */
  test: string;
  reports: string[];
  rerun?: string;
}

const REPORT = 'landq-junit.xml';

const FAILED = '"$LANDQ_FAILED_PATTERN"';

const plugin = (file: string): string => `"$LANDQ_PLUGINS/${file}"`;

/** Flags can be added to a script only if it is one plain call of the runner. */
const isOnly = (runner: string, script: string): boolean =>
  new RegExp(`^${runner}( [^;&|]*)?$`).test(script.trim());

/** The plugin would replace a `testRunner` that the project has chosen, or the one that Jest had before version 27. */
async function hasOwnJestRunner(files: CommitFiles): Promise<boolean> {
  for (const path of files.paths.filter((name) => /^(package\.json|jest\.config\.\w+)$/.test(name)))
    if (/testRunner|test-runner|"jest": *"\D?2[0-6]\./.test(await files.read(path))) return true;
  return false;
}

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
    const command = `${test} --run --reporter=default --reporter=junit --outputFile.junit=${REPORT} --reporter=${plugin('vitest.mjs')}`;
    return reporting(command, `${command} -t ${FAILED}`);
  }
  if (isOnly('jest', script) && { ...dependencies, ...devDependencies }['jest-junit']) {
    const settings = `JEST_JUNIT_OUTPUT_FILE=${REPORT} JEST_JUNIT_CLASSNAME={filepath} JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true`;
    const runner = (await hasOwnJestRunner(files)) ? '' : ` --testRunner=${plugin('jest.cjs')}`;
    const command = `${settings} ${test} --reporters=default --reporters=jest-junit${runner}`;
    return reporting(command, `${command} -t ${FAILED}`);
  }
  if (isOnly('node --test', script)) {
    // Node takes flags that follow a path for more paths, so they are put into the script's own words.
    const flags = `--require ${plugin('node.cjs')} --test-reporter=spec --test-reporter-destination=stdout --test-reporter=${plugin('node-junit.cjs')} --test-reporter-destination=${REPORT}`;
    const withFlags = (more: string): string =>
      script.trim().replace('node --test', () => `node --test ${flags}${more}`);
    const hasHooks = scripts?.pretest ?? scripts?.posttest;
    // Yarn may need its own loader for `node` to find packages.
    return hasHooks || test.startsWith('yarn')
      ? undefined
      : reporting(withFlags(''), withFlags(` --test-name-pattern=${FAILED}`));
  }
  return undefined;
}

/** Sets reports up for the test commands of other languages. */
export function reportingFor(command: string): Reporting | undefined {
  if (command.endsWith('pytest')) {
    const path = 'PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$LANDQ_PLUGINS"';
    const call = command.split(' && ').at(-1) ?? command;
    const test = command.replace(call, () => `${path} ${call} -p landq_pytest --junitxml=${REPORT}`);
    // pytest remembers what failed, in the checkout.
    return { test, reports: [REPORT], rerun: `${test} --last-failed` };
  }
  if (/mvnw? /.test(command))
    return {
      test: `sh ${plugin('maven.sh')} ${command}`,
      reports: ['**/target/surefire-reports/TEST-*.xml'],
    };
  if (command.includes('gradlew'))
    return {
      test: `${command} --init-script ${plugin('init.gradle')}`,
      reports: ['**/build/test-results/**/TEST-*.xml'],
    };
  return undefined;
}
