import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { CommitFiles } from './commit-files';
import { readManifest } from './manifest';
import { callsIn, independentCommands, operandsOf } from './shell';

/** A command that a script runs, itself or through package scripts, goals of a Makefile and shell scripts. */
export interface Reached {
  words: string[];
  /** The scripts and goals that lead to it, outermost first. */
  via: string[];
  /** It is in a package's script, so it also finds the programs of that package's dependencies. */
  isInPackage: boolean;
  /** Each script that leads to it is a plain list of commands, so nothing but a failure keeps it from running. */
  isCertain: boolean;
  /** It only calls scripts or goals, whose commands follow it. */
  isFollowed: boolean;
}

interface Body {
  name: string;
  script: string;
  isInPackage?: boolean;
}

const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;
/** With one of these options, a package manager runs the scripts of other packages. */
const OTHER_PACKAGES = /^(-r|-F|-C|-ws?|--(recursive|filter|workspaces?|dir|prefix|cwd))(=|$)/;

/** The name of the package script that a command runs in its own folder, if it may be one. */
export function scriptNamedBy([program = '', ...args]: string[]): string | undefined {
  const own = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const [first, second] = operandsOf(own);
  if (program === 'nr' || (program === 'node' && own[0] === '--run')) return first;
  if (!PACKAGE_MANAGER.test(program) || !first) return undefined;
  const isRun = /^run(-script)?$/.test(first);
  // Only npm takes options of its own after the script's name.
  const options = program === 'npm' ? own : own.slice(0, own.indexOf((isRun && second) || first));
  if (options.some((word) => OTHER_PACKAGES.test(word))) return undefined;
  if (isRun) return second;
  if (program === 'npm') return /^(t|test)$/.test(first) ? 'test' : undefined;
  return /^(install|ci|add)$/.test(first) || (program === 'bun' && /^(test|build)$/.test(first))
    ? undefined
    : first;
}

async function packageScripts(files: CommitFiles, words: string[], folder: string): Promise<Body[]> {
  const isList = /^(run-[sp]|npm-run-all2?|concurrently)$/.test(String(words[0]));
  const wanted = isList ? operandsOf(words.slice(1)) : [scriptNamedBy(words) ?? []].flat();
  if (wanted.length === 0) return [];
  const { scripts } = await readManifest(files, folder);
  const matches = (name: string): boolean =>
    wanted.some(
      (one) => name === one || (isList && one && picomatch.isMatch(name, one.replace(/^p?npm:/, ''))),
    );
  return Object.keys(scripts)
    .filter(matches)
    .flatMap((name) => [`pre${name}`, name, `post${name}`])
    .flatMap((name) => (scripts[name] ? { name, script: scripts[name], isInPackage: true } : []));
}

/** The rules of a folder's Makefile: what each goal needs, and its recipe. */
export async function makeRules(files: CommitFiles, folder = '.'): Promise<Map<string, string>> {
  const path = ['GNUmakefile', 'makefile', 'Makefile']
    .map((name) => posix.join(folder, name))
    .find(files.has);
  const text = path ? (await files.read(path)).replaceAll('\\\n', ' ') : '';
  const rules = new Map<string, string>();
  const RULE = /^(\w[\w./ -]*)::?(?![:=])([^;#\n]*)(?:;(.*)|#.*)?((?:\n(?:\t.*|#.*|(?=\n)))*)/gm;
  for (const [, goals = '', needs = '', inline = '', recipe = ''] of text.matchAll(RULE)) {
    const script = `${needs.trim() && `make ${needs}`}\n${inline}${recipe}`
      .replace(/^\s*[@+-]+/gm, '')
      .replace(/\$[({]MAKE[)}]/g, 'make')
      .replace(/\$\(([^()]*)\)/g, '$${VARIABLE}');
    for (const goal of goals.trim().split(/ +/)) rules.set(goal, `${rules.get(goal) ?? ''}\n${script}`);
  }
  return rules;
}

async function bodiesOf(files: CommitFiles, words: string[], folder: string): Promise<Body[]> {
  const [program = '', ...args] = operandsOf(words);
  if (program === 'make' && !words.some((word) => /^-[Cf]/.test(word))) {
    const rules = await makeRules(files, folder);
    const goals = args.length > 0 ? args : [...rules.keys()].slice(0, 1);
    return goals.flatMap((name) => (rules.has(name) ? { name, script: String(rules.get(name)) } : []));
  }
  const isShell = /^(ba)?sh$/.test(program);
  if (isShell && words.includes('-c')) return [{ name: '', script: String(words[words.indexOf('-c') + 1]) }];
  const path = posix.join(folder, isShell ? String(args[0]) : program);
  if ((isShell || program.includes('/')) && files.has(path)) {
    const script = await files.read(path);
    return isShell || /^#!.*\b(ba)?sh\b/.test(script) ? [{ name: posix.parse(path).name, script }] : [];
  }
  return packageScripts(files, words, folder);
}

/** Lists the commands that a script leads to, in their order. Each script and goal is followed once. */
export async function reachOf(files: CommitFiles, script: string, folder = '.'): Promise<Reached[]> {
  const reached: Reached[] = [];
  const followed = new Set<string>();
  async function follow(
    text: string,
    way: Omit<Reached, 'words' | 'isFollowed'>,
    start: string,
  ): Promise<void> {
    let cwd = start;
    for (const { words } of callsIn(text)) {
      if (words[0] === 'cd' && words[1]) cwd = posix.join(cwd, words[1]);
      const bodies = await bodiesOf(files, words, cwd);
      reached.push({ ...way, words, isFollowed: bodies.length > 0 });
      for (const { name, script: body, isInPackage = way.isInPackage } of bodies) {
        const key = JSON.stringify([cwd, name, body]);
        if (followed.has(key)) continue;
        followed.add(key);
        const isCertain =
          way.isCertain && independentCommands(body.replace(/^set -\w+( pipefail)?$/m, '')) !== undefined;
        await follow(body, { via: [...way.via, name], isInPackage, isCertain }, cwd);
      }
    }
  }
  await follow(script, { via: [], isInPackage: false, isCertain: true }, folder);
  return reached;
}
