import type { CommitFiles } from '../../project/commit-files';
import { operandsOf } from '../../project/shell';
import type { Check } from '../checks/check';
import { needsBuild, turboSettings } from '../checks/scripts';
import type { Packages } from '../packages';
import { type Core, coreOf, whileUnedited } from './shortcut';

export type ScopeKind = 'nx' | 'workspaces';

const LAUNCHER = /^(npx|bunx|pnpm exec|pnpm|yarn|bun run|bun) (?=nx |turbo )/;

/** Each of these runs the script that it captures in every package. The options between change only order or output. */
const IN_EVERY_PACKAGE = [
  /^pnpm(?=.* (?:-r|--recursive) )(?: (?:-r|run|--(?:recursive|color|parallel|stream|no-bail|if-present)))+ ([\w:.-]+)$/,
  /^npm(?=.* (?:-ws|--workspaces)\b)(?: (?:run|-ws|--workspaces|--if-present))* (\w[\w:.-]*)(?: (?:-ws|--workspaces|--if-present))*$/,
  /^yarn workspaces(?: foreach(?: (?:-[Aptvi]+|--(?:all|parallel|topological|verbose|exclude \.)))*)? run ([\w:.-]+)$/,
  /^bun(?=.* --filter )(?: (?:run|--if-present|--filter ['"]\*['"]))+ ([\w:.-]+)$/,
];

function forProject({ text }: Core, { manager }: Packages): string | undefined {
  const [, rest] = /^nx (?:run-many|affected)( .*)$/.exec(text.replace(LAUNCHER, '')) ?? [];
  if (!rest || / (-p|--(projects|all|base|head|files)?)([ =]|$)/.test(rest)) return undefined;
  return `${manager.exec} nx run-many${rest} -p "$LANDQ_SCOPES"`;
}

async function forPackage(
  files: CommitFiles,
  core: Core,
  packages: Packages,
  check: Check,
): Promise<string | undefined> {
  const { manager, top, members } = packages;
  const areNamed = [...members.values()].every(({ name }) => name);
  const text = core.text.replace(LAUNCHER, '');
  if (text.startsWith('turbo ')) {
    // A task of the top package, written `//#test`, is in no scope.
    const settings = await turboSettings(files);
    const isWhole =
      !/ (-F|--(filter|affected|root-turbo-json)?)([ =]|$)/.test(text) && operandsOf(core.words).length > 1;
    return isWhole && areNamed && settings && !settings.includes('//#')
      ? `${manager.exec} ${text} --filter="$LANDQ_SCOPES"`
      : undefined;
  }
  const name = IN_EVERY_PACKAGE.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
  if (!name || (!areNamed && !/^p?npm$/.test(manager.program))) return undefined;
  // Some settings add the top package to "every package".
  const mayRunTop = core.names.at(-1) !== name && name in top.scripts;
  // A package that is run alone does not get what the scripts of those before it have built.
  const needsOthers = check.steps[0]?.kinds.has('build') || needsBuild(files, packages, '.');
  return mayRunTop || needsOthers ? undefined : `${manager.inPackages.one} ${name}`;
}

/** Returns a command that does one scope's part of a check, if the parts of all scopes add up to the check. */
export async function narrowed(
  files: CommitFiles,
  packages: Packages,
  check: Check,
  scopes: ScopeKind,
): Promise<string | undefined> {
  const [step, ...others] = check.steps;
  const core = step?.folder === '.' && others.length === 0 && (await coreOf(files, step.script));
  if (!core || core.hasHooks) return undefined;
  const shortcut =
    scopes === 'nx' ? forProject(core, packages) : await forPackage(files, core, packages, check);
  const also = scopes === 'nx' ? [] : [`[ "$LANDQ_SCOPES" != '*' ]`];
  return shortcut && whileUnedited(files, core, { shortcut, asWritten: step.script, also, skipsHooks: true });
}
