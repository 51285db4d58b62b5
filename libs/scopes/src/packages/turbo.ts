import { posix } from 'node:path';
import type { Clone } from '@landq/git';
import { z } from 'zod';
import type { Reads } from '../graph';
import { parseBlob, parseLooseJson } from './manifest';
import type { PackageSet } from './package-set';

const Strings = z.array(z.string()).default([]);

/** An object says when its globs are hashed. Its `from` names only tasks that `dependsOn` has too. */
const Input = z.union([
  z.string().transform((glob) => [glob]),
  z
    .strictObject({
      mode: z.enum(['startup', 'jit', 'dependencyOutputs']),
      globs: Strings,
      from: Strings,
      withDefaults: z.boolean().optional(),
    })
    .transform(({ globs, withDefaults }) => (withDefaults ? [...globs, '$TURBO_DEFAULT$'] : globs)),
]);
const Inputs = z
  .array(Input)
  .default([])
  .transform((inputs) => inputs.flat());

const Task = z.object({ inputs: Inputs, dependsOn: Strings, with: Strings });
type Task = z.infer<typeof Task>;
const Tasks = z.record(z.string(), Task).default({});

/** Turborepo 1 called its tasks `pipeline`. */
const Settings = z
  .object({
    extends: Strings,
    globalDependencies: Strings,
    global: z.object({ inputs: Inputs }).prefault({}),
    tasks: Tasks,
    pipeline: Tasks,
  })
  .transform((file) => ({
    extends: file.extends,
    globalInputs: [...file.globalDependencies, ...file.global.inputs],
    tasks: Object.entries({ ...file.pipeline, ...file.tasks }),
  }));
type Settings = z.infer<typeof Settings>;

const settingsFilesIn = (folder: string): string[] =>
  ['turbo.json', 'turbo.jsonc'].map((name) => posix.join(folder, name));

async function settingsIn(clone: Clone, { blobs }: PackageSet, folder: string): Promise<Settings> {
  for (const path of settingsFilesIn(folder)) {
    const blob = blobs.get(path);
    if (!blob) continue;
    const read = (text: string): Settings => Settings.parse(parseLooseJson(text));
    return clone.remember(`turbo ${blob}`, () => parseBlob(clone, path, blob, read));
  }
  return Settings.parse({});
}

/** A glob that names a folder stands for everything in it. Exclusions are ignored, since reading too much is safe. */
function fromTop(folder: string, globs: string[]): string[] {
  return globs
    .filter((glob) => !glob.startsWith('!') && !['$TURBO_DEFAULT$', '$TURBO_EXTENDS$'].includes(glob))
    .flatMap((glob) => {
      const path = posix.join(
        glob.startsWith('$TURBO_ROOT$/') ? '.' : folder,
        glob.replace('$TURBO_ROOT$/', ''),
      );
      if (/\$TURBO_\w+\$/.test(path)) throw new Error(`Turborepo's input ${glob} is of an unknown kind`);
      return [path, posix.join(path, '**')];
    });
}

/** What Turborepo's settings make a package read, beyond its own files and its dependencies. */
export async function turboReadsOf(clone: Clone, packages: PackageSet, folder: string): Promise<Reads> {
  const top = await settingsIn(clone, packages, '');
  const reads: Reads = { globs: fromTop('.', top.globalInputs), projects: [] };

  const entries = [...top.tasks];
  const extended = new Set([folder]);
  for (const each of extended) {
    const settings = await settingsIn(clone, packages, each);
    entries.push(...settings.tasks);
    reads.globs.push(...settingsFilesIn(each));
    for (const name of settings.extends.filter((name) => name !== '//')) {
      const [found] = [...packages.names].find(([, its]) => its === name) ?? [];
      if (!found) throw new Error(`${each}/turbo.json extends ${name}, which is no workspace package`);
      extended.add(found);
    }
  }

  const isOwn = (task: string): boolean =>
    !task.includes('#') || task.startsWith(`${packages.names.get(folder)}#`);
  const tasks = entries.filter(([name]) => isOwn(name)).map(([, task]) => task);
  const othersOf = (task: Task): string[] => [...task.dependsOn, ...task.with];
  reads.globs.push(...tasks.flatMap(({ inputs }) => fromTop(folder, inputs)));

  const others = new Set(tasks.flatMap(othersOf));
  for (const other of others) {
    if (other.startsWith('//#')) {
      const task = new Map(top.tasks).get(other) ?? Task.parse({});
      // A task of the top package reads the whole repository, unless it lists its inputs.
      const readsAll = task.inputs.length === 0 || task.inputs.includes('$TURBO_DEFAULT$');
      reads.globs.push(...fromTop('.', readsAll ? ['**', ...task.inputs] : task.inputs));
      for (const next of othersOf(task)) others.add(/[#^]/.test(next) ? next : `//#${next}`);
    } else if (other.includes('#')) reads.projects.push(other.replace(/#.*/, ''));
  }

  // Globs for a package's own files are left out, since each one is tried on every edit.
  const hasNested = [...packages.names.keys()].some((other) => other.startsWith(`${folder}/`));
  const isInside = (glob: string): boolean => glob.startsWith(`${folder}/`);
  return { ...reads, globs: reads.globs.filter((glob) => hasNested || !isInside(glob)) };
}
