import {
  failedTestsOf,
  hasPassed,
  listReportFiles,
  namePatternOf,
  pluginInstaller,
  readNewReports,
  testListOf,
  type TestReport,
  triageRerun,
} from '@landq/test-reports';
import type { Shell } from './shell';
import type { Ending, ExecutorPort, Outcome, Task } from './task';

/** A command that was stopped from outside says nothing about its tests. */
const wasInterrupted = (ending: Ending): boolean =>
  ending.status === 'failed'
    ? ending.wasDisturbed
    : ending.status === 'stopped' || ending.status === 'no-verdict';

/** Runs one line with the variables that test runners read, and reads the reports that it writes. */
async function runAndRead(
  { reports, quarantined }: Task,
  shell: Shell,
  { line, step, env }: { line: string; step?: string; env?: NodeJS.ProcessEnv },
): Promise<{ ending: Ending; report?: TestReport }> {
  const { checkout } = shell;
  // The files are written for each line, since the one before it may have emptied the temporary folder.
  const variables = {
    ...env,
    LANDQ_QUARANTINED_TESTS: await checkout.writeScratchFile(testListOf(quarantined)),
  };
  if (!reports) return { ending: await shell.run(line, step, variables) };

  const LANDQ_PLUGIN_INSTALLER = await checkout.writeScratchFile(pluginInstaller(quarantined));
  const before = await listReportFiles(checkout.dir, reports);
  const ending = await shell.run(`. "$LANDQ_PLUGIN_INSTALLER"; ${line}`, step, {
    ...variables,
    LANDQ_PLUGIN_INSTALLER,
  });
  if (wasInterrupted(ending)) return { ending };
  const report = await readNewReports(checkout.dir, reports, before);
  if (report.problem) shell.note(report.problem);
  return { ending, report };
}

/** Runs the command, and then those of its failed tests that the triage asks for. */
export async function runTests(task: Task, port: ExecutorPort, shell: Shell): Promise<Outcome> {
  const { ending, report } = await runAndRead(task, shell, { line: task.command });
  if (wasInterrupted(ending)) return { ending };
  const failed = ending.status === 'failed' && report && failedTestsOf(report);
  if (!failed) return { ending, tests: { report } };

  const step = await port.triage(failed);
  if (step.next !== 'rerun') return { ending, tests: { report, verdict: step } };

  const tests = report.failed.filter(({ id }) => step.tests.includes(id));
  shell.note(`rerunning ${tests.length === 1 ? 'the failed test' : `${tests.length} failed tests`}`);
  const env = {
    LANDQ_FAILED_TESTS: await shell.checkout.writeScratchFile(testListOf(tests)),
    LANDQ_FAILED_PATTERN: namePatternOf(tests),
  };
  const again = await runAndRead(task, shell, { line: String(task.rerun), step: 'rerun', env });
  if (!again.report) return { ending: again.ending };

  const { report: second } = again;
  const passed = step.tests.filter((id) => hasPassed(second, id));
  const verdict = triageRerun(step.tests.filter((id) => second.failed.some((test) => test.id === id)));
  return { ending, tests: { report, rerun: { tests, passed }, verdict } };
}
