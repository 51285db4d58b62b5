import type { CommitFiles } from '../../project/commit-files';
import { isOneCall } from '../../project/shell';
import { type Packages, runScript } from '../packages';

/** The inputs that a job gives to a workflow of another repository. */
export interface ForeignCall {
  from: string;
  inputs: string;
}

const OTHER_CI =
  /^(\.gitlab-ci\.yml|\.circleci\/config\.yml|\.travis\.yml|Jenkinsfile|azure-pipelines\.yml|\.buildkite\/pipeline\.ya?ml|\.drone\.yml|\.woodpecker\.ya?ml|bitbucket-pipelines\.yml)$/;

export const otherCiFiles = ({ paths }: CommitFiles): string[] => paths.filter((path) => OTHER_CI.test(path));

/** A call of a package manager that begins a line, a list item, a value or a quoted string, or follows `&&`. */
const PACKAGE_COMMAND = /(?<=^\s*|- |: |['"]|&& )(?:npm|npx|pnpm|yarn|bunx?) [^\n'"&]+(?=$|['"]|&&)/gm;

/** A line that changes the folder is passed over, since its commands are not the top package's. */
const commandsIn = (text: string): string[] =>
  (text.replace(/^\s*(#|\/\/).*|^.*\bcd .*| #.*/gm, '').match(PACKAGE_COMMAND) ?? [])
    .map((command) => command.trim())
    .filter((command) => isOneCall(command) && !command.includes('$'));

/** The commands of the top package that are named by CI whose steps landq cannot read. */
export async function namedByUnreadCi(
  files: CommitFiles,
  { manager, top }: Packages,
  calls: ForeignCall[],
): Promise<{ from: string; script: string }[]> {
  const inFiles = await Promise.all(
    otherCiFiles(files).map(async (from) =>
      commandsIn(await files.read(from)).map((script) => ({ from, script })),
    ),
  );
  const inCalls = calls.flatMap(({ from, inputs }) =>
    (inputs.match(/[\w:.-]+/g) ?? [])
      .filter((name) => Object.hasOwn(top.scripts, name))
      .map((name) => ({ from, script: runScript(manager, name) })),
  );
  return [...inFiles.flat(), ...inCalls];
}
