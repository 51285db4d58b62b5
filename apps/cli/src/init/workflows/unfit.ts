import { posix } from 'node:path';
import type { Reached } from '../../project/reach';
import { operandsOf } from '../../project/shell';

const PREPARES_MACHINE = 'it installs tools, which the machine that runs landq must have';
export const OTHER_TOOLCHAIN = "it needs another toolchain than the machine's";
export const IF_FAILS = 'its "if" does not hold for a pull request on Linux';
export const MAY_FAIL = 'CI lets it fail';
export const PUBLISHES = 'it publishes or reports';

/** Each pattern is matched against a command's words, without its options and without a launcher such as `npx`. */
const UNFIT_COMMANDS: [RegExp, string][] = [
  [
    /^(sudo|apt(-get)?|apk|dnf|yum|brew|choco|snap|rustup|nvm|corepack|pipx install|cargo b?install|go install|gem install|(uv|poetry) (python|tool|self) \w+|(playwright|cypress) install\S*|yarn global)( |$)/,
    PREPARES_MACHINE,
  ],
  [/^(docker|docker-compose|podman)( |$)/, 'it needs Docker, which the sandbox hides'],
  [
    /^(gh|aws|gcloud|vercel|netlify|codecov|coveralls|semantic-release|pkg-pr-new|chromatic|git push|nx-cloud|nx (start-ci-run|fix-ci|stop-all-agents|record))(@\S+)?( |$)/,
    PUBLISHES,
  ],
  [/^(\S+ ){1,2}(publish|deploy|upload)(:\S+)?( |$)/, PUBLISHES],
  [
    /^(npm|pnpm|yarn|yarn npm|bun|cargo) audit\b|^(pip-audit|snyk)\b/,
    'its result changes while the code does not',
  ],
  [/^cargo (\+(?!stable\b)|miri\b)/, OTHER_TOOLCHAIN],
  [/^git config user\./, 'a job has an identity for git already'],
  [/^commitlint\b/, "it checks a pull request's commits, and not its content"],
];

const LAUNCHER = /^(npx|pnpx|bunx|uvx|(npm|pnpm|yarn|bun) (exec|dlx|x)|(uv|poetry) run) /;

/** Says why a command has no place in a build, or returns nothing if it has one. */
export function whyUnfit(words: string[]): string | undefined {
  if (words.includes('--dry-run')) return undefined;
  const [program = '', ...args] = operandsOf(words);
  if (/^(i|install|add)$/.test(String(args[0])) && words.some((word) => /^(-[a-z]?g|--global)$/.test(word)))
    return PREPARES_MACHINE;
  if (/^(echo|printf|cd|mkdir|rm|cp|mv|ls|cat|pytest|jest|vitest|mocha)$/.test(program) || args[0] === 'test')
    return undefined;
  const line = [posix.basename(program), ...args].join(' ').replace(LAUNCHER, '');
  // Package managers also run their packages' programs by name.
  const forms = [line, line.replace(/^(pnpm|yarn|bun) /, '')];
  return UNFIT_COMMANDS.find(([pattern]) => forms.some((form) => pattern.test(form)))?.[1];
}

/** The command that a reporting tool runs for the project, as in `nx-cloud record -- nx format:check`. */
export function commandReportedBy(call: string, words: string[]): string | undefined {
  const own = words.slice(0, words.indexOf('--'));
  if (!/^(record|exec)$/.test(String(own.at(-1))) || whyUnfit(own) !== PUBLISHES) return undefined;
  const command = /\s--\s+(.+)/s.exec(call)?.[1];
  // The tool's launcher put the project's programs on the PATH.
  return (
    command &&
    (/^(npm|npx|pnpm|yarn|bunx?) /.test(command) ? command : `PATH="$PWD/node_modules/.bin:$PATH" ${command}`)
  );
}

/** A script or goal of the project's own is left out only if it leads to a release. */
export const leadsToRelease = (reached: Reached[]): boolean =>
  reached.some(({ words, isCertain }) => isCertain && whyUnfit(words) === PUBLISHES);

/** Whether a command installs a JavaScript project's own dependencies, and no others. */
export function installsPackages(words: string[]): boolean {
  const line = operandsOf(words).join(' ');
  const asksForVersion = words.some((word) => /^(-v|--version)$/.test(word));
  return /^((npm|pnpm|yarn|bun) (ci|i|install|clean-install)|yarn|nci|ni)$/.test(line) && !asksForVersion;
}

export const addsPackages = (words: string[]): boolean =>
  /^(npm|pnpm|yarn|bun) (i|install|add|up|update|upgrade) \S/.test(operandsOf(words).join(' '));

/** The commands that these actions stand for, given their inputs. */
const COMMAND_ACTIONS: [RegExp, (inputs: Record<string, string>) => (string | undefined)[]][] = [
  [/^actions-rs\/cargo$/, ({ command, args }) => ['cargo', command, args]],
  [/^actions-rs\/clippy-check$/, ({ args }) => ['cargo clippy', args]],
  [/\/ruff-action$/, ({ args = 'check', src }) => ['ruff', args, src]],
  [/^golangci\/golangci-lint-action$/, ({ args }) => ['golangci-lint run', args]],
  [/^pre-commit\/action$/, ({ extra_args = '--all-files' }) => ['pre-commit run', extra_args]],
  [/\/retry$/, ({ command }) => [command]],
];

export const commandOfAction = (name: string, inputs: Record<string, string>): string | undefined =>
  COMMAND_ACTIONS.find(([pattern]) => pattern.test(name))?.[1](inputs)
    .filter(Boolean)
    .join(' ');

/** Says why a build needs nothing in place of an action, if that is so. */
export function whyNeedless(name: string): string | undefined {
  if (/setup|toolchain|install/i.test(name)) return PREPARES_MACHINE;
  if (/cache|checkout|set-shas/i.test(name)) return 'landq makes the checkout, and stores the set-up';
  if (/upload|codecov|coveralls|comment|deploy|publish|report/i.test(name)) return PUBLISHES;
  return undefined;
}
