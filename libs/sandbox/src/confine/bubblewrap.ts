import { hostname } from 'node:os';
import { mountArguments, overlayArguments, type Rule } from './mounts';

/** Root keeps what it needs to unpack archives, to start servers as other users and to listen on low ports. */
const ROOT_CAPABILITIES = ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'KILL', 'SETGID', 'SETUID', 'NET_BIND_SERVICE'];

function identity(): string[] {
  const [uid, gid] = [String(process.getuid?.()), String(process.getgid?.())];
  // pasta's namespace shows an ordinary user as root.
  if (uid !== '0') return ['--unshare-user', '--uid', uid, '--gid', gid];
  return ROOT_CAPABILITIES.flatMap((name) => ['--cap-add', `CAP_${name}`]);
}

/** The words that run a program under these rules. It sees no other process, and all that it starts ends with it. */
export const bubblewrap = (bwrap: string, rules: Rule[], overlays: boolean): string[] => [
  ...[bwrap, '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL', ...identity()],
  // pasta changes the host's name to one that does not resolve.
  ...['--unshare-uts', '--hostname', hostname()],
  ...mountArguments(rules, overlays),
];

/** The words that run one of landq's own programs with `layers` beneath `dir`, and the rest of the machine as it is. */
export const overlaid = (bwrap: string, dir: string, layers: string[], work: string): string[] => [
  // Unmounting flushes the whole disk. With processes of its own, bubblewrap exits without waiting for that.
  ...[bwrap, '--unshare-pid', '--dev-bind', '/', '/'],
  ...overlayArguments(dir, layers, work),
  ...['--chdir', dir, '--'],
];
