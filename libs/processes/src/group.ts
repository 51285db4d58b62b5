import type { ChildProcess } from 'node:child_process';

/** Begins a shell script. Descriptor 3 closes when landq dies, however it dies, and a watcher then kills the group. */
export const DIE_WITH_OWNER = `( (trap '' TERM; read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & );`;

export function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // The group is gone already.
  }
}
