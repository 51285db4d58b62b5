import type { CommandResult } from '@landq/processes';
import type { Workspace } from '@landq/workspaces';
import type { RunOwner, RunResult } from '../run';
import { rerunnerFor, runAndReadReports } from './in-checkout';
import { judgeTests } from './judge';

/** How to run a line in a prepared checkout. */
export interface Shell {
  run(line: string, env?: NodeJS.ProcessEnv): Promise<CommandResult>;
  resultOf(ended: CommandResult, step?: string): Promise<RunResult>;
  /** Writes a line to the log. */
  note(line: string): void;
}

/** Runs the command, and judges it by its exit code and its reports. It stores nothing, so it may be called again. */
export async function runCommand(
  command: string,
  owner: RunOwner,
  n: number,
  checkout: Workspace,
  { run, resultOf, note }: Shell,
): Promise<RunResult> {
  const { reports, rerun } = owner.ci;
  if (!reports) return resultOf(await run(command));

  const { ended, report } = await runAndReadReports(checkout, reports, () => run(command));
  const result = await resultOf(ended);
  if (result.status === 'lost' || result.doubt) return result;
  if (report.problem) note(report.problem);

  /** A rerun that was stopped from outside says nothing, and so neither does the build. */
  let interruption: RunResult | undefined;
  async function runRerun(line: string, env: NodeJS.ProcessEnv): Promise<CommandResult> {
    const rerunEnded = await run(line, env);
    const rerunResult = await resultOf(rerunEnded, 'rerun');
    if (rerunResult.status === 'lost' || rerunResult.doubt) interruption ??= rerunResult;
    return rerunEnded;
  }
  // A command that was killed has no exit code, and is given the one that a shell uses for a crash.
  const exitCode = (ended.outcome === 'exited' ? ended.code : null) ?? 128;
  const rerunTests = rerun ? rerunnerFor(checkout, reports, (env) => runRerun(rerun, env), note) : undefined;
  const judged = await judgeTests(owner, { n, result, report, exitCode }, rerunTests);
  return interruption ?? judged;
}
