import type { CommandResult } from '@landq/processes';
import {
  type ListedTest,
  listReportFiles,
  namePatternOf,
  pluginInstaller,
  readNewReports,
  testListOf,
  type TestReport,
} from '@landq/test-reports';
import type { RunOwner, RunResult } from '../run';
import type { Shell } from '../shell';
import { judgeTests } from './judge';
import { testsToLeaveOut } from './quarantined';

/** A command that was stopped from outside says nothing about its tests. */
const wasInterrupted = ({ status, doubt }: RunResult): boolean => status === 'lost' || doubt !== undefined;

/** Runs the command, and judges it by its exit code and its reports. It stores nothing, so it may be called again. */
export async function runCommand(
  command: string,
  owner: RunOwner,
  n: number,
  { checkout, run, resultOf, note }: Shell,
): Promise<RunResult> {
  const { reports, rerun } = owner.ci;
  const quarantined = await testsToLeaveOut(owner);

  // The files are written for each line, since the one before it may have emptied the temporary folder.
  async function runLine(line: string, env?: NodeJS.ProcessEnv): Promise<CommandResult> {
    const list = await checkout.writeScratchFile(testListOf(quarantined));
    const installer = reports && (await checkout.writeScratchFile(pluginInstaller(quarantined)));
    return run(installer ? `. "$LANDQ_PLUGIN_INSTALLER"; ${line}` : line, {
      ...env,
      LANDQ_QUARANTINED_TESTS: list,
      ...(installer && { LANDQ_PLUGIN_INSTALLER: installer }),
    });
  }

  async function runAndRead(
    line: string,
    step?: string,
    env?: NodeJS.ProcessEnv,
  ): Promise<{ result: RunResult; report?: TestReport }> {
    const before = reports && (await listReportFiles(checkout.dir, reports));
    const result = await resultOf(await runLine(line, env), step);
    if (!reports || !before || wasInterrupted(result)) return { result };
    const report = await readNewReports(checkout.dir, reports, before);
    if (report.problem) note(report.problem);
    return { result, report };
  }

  let interruption: RunResult | undefined;
  async function rerunTests(line: string, tests: ListedTest[]): Promise<TestReport | undefined> {
    note(`rerunning ${tests.length === 1 ? 'the failed test' : `${tests.length} failed tests`}`);
    const { result, report } = await runAndRead(line, 'rerun', {
      LANDQ_FAILED_TESTS: await checkout.writeScratchFile(testListOf(tests)),
      LANDQ_FAILED_PATTERN: namePatternOf(tests),
    });
    if (wasInterrupted(result)) interruption = result;
    return report;
  }

  const { result, report } = await runAndRead(command);
  if (wasInterrupted(result)) return result;
  const judged = await judgeTests(owner, {
    n,
    result,
    report,
    quarantined,
    listedIn: 'the file $LANDQ_QUARANTINED_TESTS',
    rerun: rerun ? (tests) => rerunTests(rerun, tests) : undefined,
  });
  return interruption ?? judged;
}
