import { fill, ifKnown } from '../../init/workflows/expressions';
import { readWorkflows } from '../../init/workflows/files';
import { combinationsOf } from '../../init/workflows/matrix';
import type { CommitFiles } from '../../project/commit-files';
import { installedRelease, releaseOf, type Toolchain, TOOLCHAINS } from '../../project/toolchains';

/** The versions that the project's workflows install, and those in its version managers' files. */
async function versionsAskedFor(files: CommitFiles, toolchain: Toolchain): Promise<string[]> {
  // A workflow that cannot be read only makes the advice less exact.
  const workflows = await readWorkflows(files).catch(() => []);
  const inWorkflows = workflows
    .flatMap(({ jobs }) => Object.values(jobs))
    .flatMap(({ steps, strategy }) =>
      combinationsOf(strategy.matrix).flatMap((matrix) =>
        steps.map((step) => ifKnown(() => fill(step.with[`${toolchain}-version`], { matrix })) ?? ''),
      ),
    );
  const inFiles = await Promise.all(TOOLCHAINS[toolchain].files.map((name) => files.read(name)));
  return [...inWorkflows, ...inFiles].filter(Boolean);
}

/** Says what to install for each toolchain whose release on this machine is one that the project never tests with. */
export async function versionAdvice(files: CommitFiles, installed = installedRelease): Promise<string[]> {
  const advice: string[] = [];
  for (const toolchain of Object.keys(TOOLCHAINS) as Toolchain[]) {
    const asked = (await versionsAskedFor(files, toolchain)).map((version) => releaseOf(toolchain, version));
    const own = installed(toolchain);
    if (asked.length === 0 || !own || asked.includes(own) || asked.includes(undefined)) continue;
    const { name } = TOOLCHAINS[toolchain];
    const releases = [...new Set(asked as string[])].sort(new Intl.Collator('en', { numeric: true }).compare);
    advice.push(
      `The project is tested with ${name} ${releases.join(', ')}, and this machine has ${own}. Put ${name} ${releases.at(-1)} first on the PATH that landq is started with.`,
    );
  }
  return advice;
}
