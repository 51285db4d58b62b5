import { posix } from 'node:path';
import picomatch from 'picomatch';
import { z } from 'zod';
import type { Reads } from '../graph';
import type { Node, Report } from './report';

const Projects = z.union([z.string().transform((pattern) => [pattern]), z.array(z.string())]);
const Reach = { projects: Projects.optional(), dependencies: z.boolean().optional() };

const Input = z.union([
  z.object({ input: z.string(), ...Reach }),
  z.object({ fileset: z.string(), ...Reach }),
  z.object({ json: z.string() }).transform(({ json }) => ({ fileset: json })),
  z.object({ runtime: z.string() }),
  // These name no file of the repository, except for outputs, which `dependsOn` accounts for.
  z.object({ env: z.string() }),
  z.object({ externalDependencies: z.array(z.string()) }),
  z.object({ dependentTasksOutputFiles: z.string() }),
  z.object({ workingDirectory: z.string() }),
]);

/** A command such as `node --version` describes the machine. Any other could read any file. */
const PRINTS_A_VERSION = /^[\w-]+ (--version|-v|-V|version)$/;

/** Turns Nx's short forms, such as `^production` and `{projectRoot}/src`, into its long ones. */
function spelledOut(input: unknown): unknown {
  if (typeof input !== 'string') return input;
  const text = input.replace(/^\^/, '');
  return { [/^!?\{/.test(text) ? 'fileset' : 'input']: text, dependencies: input.startsWith('^') };
}

/** A pattern is a name, a glob, a tag or a folder. Exclusions are ignored, since reading too much is safe. */
function projectsMatching(patterns: string[], { nodes }: Report): Node[] {
  const included = patterns.filter((pattern) => !pattern.startsWith('!'));
  const globs = included.map((pattern) => pattern.replace(/^(name|tag|directory):/, ''));
  const matches = picomatch(globs.length > 0 ? globs : '**', { bash: true });
  return Object.values(nodes).filter(({ name, data }) =>
    [name, data.root, ...data.tags].some((each) => matches(each)),
  );
}

function allDependenciesOf(node: Node, { nodes, dependencies }: Report): Node[] {
  const found = new Set([node]);
  for (const { name } of found) {
    for (const { target } of dependencies[name] ?? []) if (nodes[target]) found.add(nodes[target]);
  }
  return [...found].slice(1);
}

/** The projects whose tasks a `dependsOn` entry runs, apart from the project's own dependencies. */
function projectsRunBy(entry: unknown, report: Report): Node[] {
  if (typeof entry === 'string')
    return Object.values(report.nodes).filter(({ name }) => entry.startsWith(`${name}:`));
  const patterns = Projects.safeParse((Object(entry) as { projects?: unknown }).projects).data;
  return patterns ? projectsMatching(patterns, report) : [];
}

/** Follows every input of a project's targets.  */
export function readsOf(project: Node, report: Report): Reads {
  const globs = new Set<string>();
  const projects = new Set<string>();
  const followed = new Set<string>();
  let doubt: string | undefined;

  function addFiles(node: Node, fileset: string): void {
    if (fileset.startsWith('!')) return;
    const path = fileset.replace('{projectRoot}', node.data.root).replace('{projectName}', node.name);
    const glob = posix.normalize(path.replace('{workspaceRoot}', '.')).replace(/\/$/, '');
    // A project's own folder needs no glob, since the graph already links it to what reads it.
    if (!glob.startsWith(`${node.data.root}/`)) globs.add(glob).add(`${glob}/**`);
  }

  function follow(node: Node, given: unknown, task: string): void {
    const key = JSON.stringify([node.name, given]);
    if (followed.has(key)) return;
    followed.add(key);

    const input = Input.safeParse(spelledOut(given)).data;
    if (!input) {
      doubt ??= `landq cannot tell which files the input ${JSON.stringify(given)} of ${task} reads`;
      return;
    }
    if ('runtime' in input && !PRINTS_A_VERSION.test(input.runtime)) globs.add('**');
    if ('externalDependencies' in input)
      for (const name of input.externalDependencies) projects.add(`npm:${name}`);
    if (!('input' in input || 'fileset' in input)) return;

    const { projects: patterns = ['self'], dependencies } = {
      projects: undefined,
      dependencies: false,
      ...input,
    };
    const isOwn = patterns.every((pattern) => pattern === 'self' || pattern === 'dependencies');
    const named = isOwn ? [node] : projectsMatching(patterns, report);
    const goesDown = dependencies || patterns.includes('dependencies');
    for (const each of goesDown ? named.flatMap((one) => [one, ...allDependenciesOf(one, report)]) : named) {
      if (!isOwn) projects.add(each.name);
      if ('fileset' in input) addFiles(each, input.fileset);
      else {
        const definition = each.data.namedInputs[input.input] ?? report.nxJson.namedInputs[input.input];
        for (const inner of definition ?? []) follow(each, inner, task);
      }
    }
  }

  for (const [name, { inputs = ['default', '^default'], dependsOn = [] }] of Object.entries(
    project.data.targets,
  )) {
    for (const input of inputs) follow(project, input, `${project.name}:${name}`);
    for (const entry of dependsOn) for (const other of projectsRunBy(entry, report)) projects.add(other.name);
  }
  projects.delete(project.name);
  return { globs: [...globs], projects: [...projects], doubt };
}
