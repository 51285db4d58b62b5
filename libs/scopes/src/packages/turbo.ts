import { posix } from 'node:path';
import type { Clone } from '@landq/git';
import { z } from 'zod';
import type { Reads } from '../graph';
import { parseBlob, parseLooseJson } from './manifest';
import type { PackageSet } from './package-set';

const Task = z.object({ inputs: z.array(z.string()).optional(), dependsOn: z.array(z.string()).default([]) });
const Tasks = z.record(z.string(), Task).default({});

/** Turborepo 1 called its tasks `pipeline`. */
const Settings = z.object({
  globalDependencies: z.array(z.string()).default([]),
  tasks: Tasks,
  pipeline: Tasks,
});
type Settings = z.infer<typeof Settings>;

async function settingsIn(clone: Clone, { blobs }: PackageSet, folder: string): Promise<Settings> {
  for (const path of ['turbo.json', 'turbo.jsonc'].map((name) => posix.join(folder, name))) {
    const blob = blobs.get(path);
    if (!blob) continue;
    const read = (text: string): Settings => Settings.parse(parseLooseJson(text));
    return clone.remember(`turbo ${blob}`, () => parseBlob(clone, path, blob, read));
  }
  return Settings.parse({});
}

/** A glob that names a folder stands for everything in it. Exclusions are ignored, since reading too much is safe. */
const fromTop = (folder: string, globs: string[]): string[] =>
  globs
    .filter((glob) => !glob.startsWith('!') && glob !== '$TURBO_DEFAULT$')
    .map((glob) =>
      glob.startsWith('$TURBO_ROOT$/') ? glob.replace('$TURBO_ROOT$/', '') : posix.join(folder, glob),
    )
    .filter((glob) => !glob.startsWith(`${folder}/`))
    .flatMap((glob) => [glob, `${glob}/**`]);

/** What Turborepo's settings make a package read, beyond its own files and its dependencies. */
export async function turboReadsOf(clone: Clone, packages: PackageSet, folder: string): Promise<Reads> {
  const [top, own] = [await settingsIn(clone, packages, ''), await settingsIn(clone, packages, folder)];
  const topTasks = { ...top.pipeline, ...top.tasks };
  const isOwn = (task: string): boolean =>
    !task.includes('#') || task.startsWith(`${packages.names.get(folder)}#`);
  const reads: Reads = { globs: fromTop('.', top.globalDependencies), projects: [] };

  for (const [name, task] of [topTasks, own.pipeline, own.tasks].flatMap((tasks) => Object.entries(tasks))) {
    if (!isOwn(name)) continue;
    reads.globs.push(...fromTop(folder, task.inputs ?? []));
    for (const other of task.dependsOn) {
      // A task of the top package reads the whole repository, unless it lists its inputs.
      const inputs = topTasks[other]?.inputs?.map((glob) => glob.replace('$TURBO_DEFAULT$', '**')) ?? ['**'];
      if (other.startsWith('//#')) reads.globs.push(...fromTop('.', inputs));
      else if (other.includes('#')) reads.projects.push(other.replace(/#.*/, ''));
    }
  }
  return reads;
}
