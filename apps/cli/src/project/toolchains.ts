import { spawnSync } from 'node:child_process';

/** `parts` is how many parts of a version tell its releases apart. */
export const TOOLCHAINS = {
  node: { name: 'Node', program: 'node', parts: 1, files: ['.nvmrc', '.node-version'] },
  python: { name: 'Python', program: 'python3', parts: 2, files: ['.python-version'] },
};
export type Toolchain = keyof typeof TOOLCHAINS;

/** Gives `18` for Node's `v18.2.0`, and `3.11` for Python's `3.11.4`. A name such as `lts/*` has no release. */
export function releaseOf(toolchain: Toolchain, version: string): string | undefined {
  const { parts } = TOOLCHAINS[toolchain];
  const numbers = /^(?:Python |[v^~])?(\d+(?:\.\d+)*)/.exec(version.trim())?.[1]?.split('.') ?? [];
  return numbers.length < parts ? undefined : numbers.slice(0, parts).join('.');
}

const installed = new Map<Toolchain, string | undefined>();

/** The release that a job finds on the PATH. landq itself may run on another Node. */
export function installedRelease(toolchain: Toolchain): string | undefined {
  if (!installed.has(toolchain)) {
    const { stdout } = spawnSync(TOOLCHAINS[toolchain].program, ['--version'], { encoding: 'utf8' });
    installed.set(toolchain, releaseOf(toolchain, stdout ?? ''));
  }
  return installed.get(toolchain);
}
