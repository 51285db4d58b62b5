import type { CommitFiles } from '../../project/commit-files';
import { readManifest } from '../../project/manifest';
import { isOneCall } from '../../project/shell';
import { coreOf, whileUnedited } from './shortcut';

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

/** A command with one of these options would get it twice, or would take landq's options for something else. */
const CLASHES = / (-t|--|--(test-?)?(reporters?|outputFile|name-?pattern|runner|junit-?xml)\S*)( |$)/i;

/** The plugin would replace a `testRunner` that the project has chosen, or the one that Jest had before version 27. */
async function hasOwnJestRunner(files: CommitFiles): Promise<boolean> {
  for (const path of files.paths.filter((name) => /^(package\.json|jest\.config\.\w+)$/.test(name)))
    if (/testRunner|test-runner|"jest": *"\D?2[0-6]\./.test(await files.read(path))) return true;
  return false;
}

/** Sets reports up for a script that is one call of Vitest, Jest or Node's own runner. */
async function nodeReporting(files: CommitFiles, script: string): Promise<Reporting | undefined> {
  const core = await coreOf(files, script);
  if (!core || core.names.length !== 1 || CLASHES.test(core.text)) return undefined;
  const { dependencies, devDependencies } = await readManifest(files);
  // npm and Node must be told that the flags are for the script, and an older pnpm passes them on only under `run`.
  const call = /^(npm|node) /.test(script)
    ? `${script} --`
    : script.replace(/^pnpm t(est)?(?= |$)/, 'pnpm run test');
  const reporting = async (shortcut: string, rerun: string, skipsHooks = false): Promise<Reporting> => ({
    test: await whileUnedited(files, core, { shortcut, asWritten: script, skipsHooks }),
    reports: [REPORT],
    rerun,
  });

  if (core.words[0] === 'vitest') {
    const command = `${call} --reporter=default --reporter=junit --outputFile.junit=${REPORT} --reporter=${plugin('vitest.mjs')}`;
    return reporting(command, `${command} -t ${FAILED}`);
  }
  if (core.words[0] === 'jest' && { ...dependencies, ...devDependencies }['jest-junit']) {
    const settings = `JEST_JUNIT_OUTPUT_FILE=${REPORT} JEST_JUNIT_CLASSNAME={filepath} JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true`;
    const runner = (await hasOwnJestRunner(files)) ? '' : ` --testRunner=${plugin('jest.cjs')}`;
    const command = `${settings} ${call} --reporters=default --reporters=jest-junit${runner}`;
    return reporting(command, `${command} -t ${FAILED}`);
  }
  // Yarn may need its own loader for `node` to find packages.
  if (/^node --test( |$)/.test(core.text) && !core.hasHooks && !script.startsWith('yarn')) {
    // Node takes flags that follow a path for more paths, so they are put into the script's own words.
    const flags = `--require ${plugin('node.cjs')} --test-reporter=spec --test-reporter-destination=stdout --test-reporter=${plugin('node-junit.cjs')} --test-reporter-destination=${REPORT}`;
    const withFlags = (more: string): string =>
      `PATH="$PWD/node_modules/.bin:$PATH" ${core.text.replace('node --test', () => `node --test ${flags}${more}`)}`;
    return reporting(withFlags(''), withFlags(` --test-name-pattern=${FAILED}`), true);
  }
  return undefined;
}

/** Sets reports up for a test command that runs at the top of the repository, if landq knows its runner. */
export async function reportingFor(files: CommitFiles, command: string): Promise<Reporting | undefined> {
  if (!isOneCall(command) || CLASHES.test(command)) return undefined;
  if (/^(python[\d.]* -m |(uv|poetry) run )?pytest( |$)/.test(command)) {
    const path = 'PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$LANDQ_PLUGINS"';
    const test = `${path} ${command} -p landq_pytest --junitxml=${REPORT}`;
    // pytest remembers what failed, in the checkout.
    return { test, reports: [REPORT], rerun: `${test} --last-failed` };
  }
  if (/^(\.\/)?mvnw? /.test(command))
    return {
      test: `sh ${plugin('maven.sh')} ${command}`,
      reports: ['**/target/surefire-reports/TEST-*.xml'],
    };
  if (command.startsWith('./gradlew '))
    return {
      test: `${command} --init-script ${plugin('init.gradle')}`,
      reports: ['**/build/test-results/**/TEST-*.xml'],
    };
  return nodeReporting(files, command);
}
