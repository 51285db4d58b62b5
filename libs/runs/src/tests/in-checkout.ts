import { type CommandResult, succeeded } from '@landq/processes';
import { listReportFiles, readNewReports, type TestReport } from '@landq/test-reports';
import type { Workspace } from '@landq/workspaces';
import type { RerunTests } from './judge';

/** Runs a command, and reads the reports that it has written. */
export async function runAndReadReports(
  checkout: Workspace,
  globs: string[],
  run: () => Promise<CommandResult>,
): Promise<{ ended: CommandResult; report: TestReport }> {
  const before = await listReportFiles(checkout.dir, globs);
  const ended = await run();
  return { ended, report: await readNewReports(checkout.dir, globs, before) };
}

/** `run` starts the `rerun` command with some more variables, and `note` writes a line to the log. */
export function rerunnerFor(
  checkout: Workspace,
  globs: string[],
  run: (env: NodeJS.ProcessEnv) => Promise<CommandResult>,
  note: (line: string) => void,
): RerunTests {
  return async (tests) => {
    const lines = tests.map(
      ({ suite, classname, name, file }) => `${JSON.stringify({ suite, classname, name, file })}\n`,
    );
    const list = await checkout.writeScratchFile(lines.join(''));
    note(`rerunning ${tests.length === 1 ? 'the failed test' : `${tests.length} failed tests`}`);
    const { ended, report } = await runAndReadReports(checkout, globs, () =>
      run({ LANDQ_FAILED_TESTS: list }),
    );

    const isExplained =
      succeeded(ended) ||
      (ended.outcome === 'exited' && report.failed.some(({ id }) => tests.some((test) => test.id === id)));
    const problem = report.problem ?? (isExplained ? undefined : 'it failed, but not in these tests');
    if (problem) note(`the rerun does not count: ${problem}`);
    return problem ? undefined : report;
  };
}
