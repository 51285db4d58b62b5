/**
 * The start of a shell script that makes its process group die with landq. The caller must give the shell a
 * pipe as descriptor 3. A background watcher reads from that pipe, which closes when landq exits for any
 * reason, and then kills the group.
 */
export const DIE_WITH_OWNER = `( (trap '' TERM; read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & );`;

export function signalGroup({ pid }: { pid?: number }, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // Every process in the group has already exited.
  }
}
