import { posix } from 'node:path';
import picomatch from 'picomatch';

export interface Project {
  name: string;
  /** The folder whose files are this project's. */
  folder?: string;
  packageName?: string;
  /** Globs for the files, anywhere in the workspace, that its Nx targets have as inputs. */
  inputs: string[];
  dependsOn: string[];
  /** Why it is not known what its targets read, if it is not. */
  doubt?: string;
}

/** What a project's tasks read, besides its own files and those of its dependencies. */
export interface Reads {
  /** Globs from the top of the workspace. */
  globs: string[];
  /** The other projects whose files or outputs they read. */
  projects: string[];
  /** Set if they have a kind of input that landq does not know. */
  doubt?: string;
}

/** `project` imports `dependency`. */
export interface Edge {
  project: string;
  dependency: string;
}

/** A workspace's project graph at one commit. */
export class Graph {
  private readonly byFolder = new Map<string, string>();
  private readonly byPackage = new Map<string, string>();
  private readonly dependents = new Map<string, Set<string>>();
  private readonly readers: { matches: (path: string) => boolean; projects: Set<string> }[];
  readonly projectNames: string[];
  /** The projects that are Nx plugins of this workspace. Their code decides what the graph is. */
  readonly pluginProjects: string[];
  /** Whether a plugin may find dependencies in other places than manifests and JavaScript imports. */
  readonly hasUnknownPlugins: boolean;
  /** Why no change can be narrowed down to some projects, if none can. */
  readonly doubt?: string;

  constructor(
    projects: Project[],
    plugins: string[],
    /** Returns the paths in the workspace that a tsconfig alias may stand for. */
    private readonly resolveAlias: (specifier: string) => string[],
  ) {
    const byInput = new Map<string, Set<string>>();
    for (const { name, folder, packageName, inputs, dependsOn } of projects) {
      if (folder) this.byFolder.set(folder, name);
      if (packageName) this.byPackage.set(packageName, name);
      for (const dependency of dependsOn) addTo(this.dependents, dependency, name);
      for (const input of inputs) addTo(byInput, input, name);
    }
    this.readers = [...byInput].map(([glob, projects]) => ({
      matches: picomatch(glob, { dot: true }),
      projects,
    }));
    this.projectNames = projects.map(({ name }) => name);
    this.doubt = projects.find(({ doubt }) => doubt)?.doubt;
    this.pluginProjects = plugins.flatMap((plugin) => this.resolve(plugin, 'nx.json'));
    this.hasUnknownPlugins = plugins.some((plugin) => !/^(@nx\/(?!gradle|maven|dotnet)|nx\/)/.test(plugin));
  }

  /** Returns the innermost project that contains the path. */
  ownerOf(path: string): string | undefined {
    return prefixesOf(path)
      .map((folder) => this.byFolder.get(folder))
      .find(Boolean);
  }

  /** Returns the projects that have the path as an input. */
  readersOf(path: string): string[] {
    return this.readers.flatMap(({ matches, projects }) => (matches(path) ? [...projects] : []));
  }

  /** Returns the edges from the project that owns `path` to the projects that `specifiers` import. */
  edgesOf(path: string, specifiers: string[]): Edge[] {
    const project = this.ownerOf(path);
    if (!project) return [];
    const dependencies = new Set(specifiers.flatMap((specifier) => this.resolve(specifier, path)));
    dependencies.delete(project);
    return [...dependencies].map((dependency) => ({ project, dependency }));
  }

  dependentsOf(dependency: string): string[] {
    return [...(this.dependents.get(dependency) ?? [])];
  }

  has({ project, dependency }: Edge): boolean {
    return this.dependents.get(dependency)?.has(project) ?? false;
  }

  /**
   * Returns `projects` and every project that depends on them, through the graph's edges or the `extra` ones.
   */
  withDependents(projects: string[], extra: Edge[]): string[] {
    const extraDependents = new Map<string, Set<string>>();
    for (const { project, dependency } of extra) addTo(extraDependents, dependency, project);

    const reached = new Set(projects);
    for (const project of reached) {
      for (const edges of [this.dependents, extraDependents]) {
        for (const dependent of edges.get(project) ?? []) reached.add(dependent);
      }
    }
    return [...reached];
  }

  private resolve(specifier: string, importer: string): string[] {
    const found = specifier.startsWith('.')
      ? [this.ownerOf(posix.join(posix.dirname(importer), specifier))]
      : [
          ...this.resolveAlias(specifier).map((path) => this.ownerOf(path)),
          ...prefixesOf(specifier).map((name) => this.byPackage.get(name)),
        ];
    return found.filter((project) => project !== undefined);
  }
}

/** For `a/b/c`, returns `a/b/c`, `a/b` and `a`. */
export function prefixesOf(path: string): string[] {
  const parts = path.split('/');
  return parts.map((_, dropped) => parts.slice(0, parts.length - dropped).join('/'));
}

function addTo(map: Map<string, Set<string>>, key: string, value: string): void {
  map.set(key, (map.get(key) ?? new Set<string>()).add(value));
}
