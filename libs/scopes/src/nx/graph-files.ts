import picomatch from 'picomatch';

const anyOf = (globs: string[]): ((path: string) => boolean) => {
  const matches = picomatch(globs, { dot: true });
  return (path) => matches(path);
};

/** Whether a file declares projects or the dependencies between them. */
export const definesGraph = anyOf([
  '{nx,lerna}.json',
  'pnpm-workspace.yaml',
  'tsconfig*.json',
  '**/{project,package}.json',
  '**/{.nxignore,pom.xml,go.mod,go.work,Cargo.toml,pyproject.toml}',
  '**/*.{gradle,gradle.kts,csproj,fsproj,vbproj}',
]);

/**
 * Whether a file may change what Nx's plugins report. A lockfile sets the version of Nx, and plugins infer
 * targets and inputs from the settings of tools.
 */
export const mayAffectPlugins = anyOf([
  '*.{lock,lockb,json,yaml}',
  '**/{.*,*.config.*,tsconfig*.json,Dockerfile*}',
]);
