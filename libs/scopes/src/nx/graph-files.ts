import picomatch from 'picomatch';

const anyOf = (globs: string[]): ((path: string) => boolean) => {
  const matches = picomatch(globs, { dot: true });
  return (path) => matches(path);
};

/** Files that say which projects there are, and which depends on which. */
export const definesGraph = anyOf([
  '{nx,lerna}.json',
  'pnpm-workspace.yaml',
  'tsconfig*.json',
  '**/{project,package}.json',
  '**/{.nxignore,pom.xml,go.mod,go.work,Cargo.toml,pyproject.toml}',
  '**/*.{gradle,gradle.kts,csproj,fsproj,vbproj}',
]);

/** Lockfiles, which pick Nx's version, and tools' settings, from which plugins infer targets and inputs. */
export const mayFeedPlugins = anyOf([
  '*.{lock,lockb,json,yaml}',
  '**/{.*,*.config.*,tsconfig*.json,Dockerfile*}',
]);
