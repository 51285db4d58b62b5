import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin, realPathOf } from '../paths';

/** What a command sees at a path, and below it as far as no other rule says otherwise. */
export type Rule =
  /** It is empty, and what is written there is thrown away. */
  | { path: string; kind: 'hidden' }
  /** It shows the folder or file `source` instead. */
  | { path: string; kind: 'replaced'; source: string }
  | { path: string; kind: 'readable' | 'writable' }
  /** It can be written to, and shows `layers` beneath what it holds. `work` is an empty folder for the kernel. */
  | { path: string; kind: 'overlaid'; layers: string[]; work: string }
  /** It is readable even inside a hidden folder. With overlays it can be written to, but the writes are thrown away. */
  | { path: string; kind: 'tool' };

type Mount = Rule | { path: string; kind: 'link'; target: string };

/** The symbolic links on the way to a path. The sandbox needs a copy of each that lies in a hidden folder. */
function linksTo(path: string): Mount[] {
  const links: Mount[] = [];
  let folder = '/';
  for (const name of path.split('/').filter(Boolean)) {
    const next = join(folder, name);
    folder = realPathOf(next) ?? next;
    if (folder !== next) links.push({ path: next, kind: 'link', target: folder });
  }
  return links;
}

function mountsFor(rule: Rule): Mount[] {
  const path = realPathOf(rule.path);
  if (path === undefined) return [];
  return [{ ...rule, path }, ...(path === rule.path || rule.kind === 'hidden' ? [] : linksTo(rule.path))];
}

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** bubblewrap's arguments that show `layers`, topmost first, beneath what the folder `path` holds. */
export const overlayArguments = (path: string, layers: string[], work: string): string[] => [
  ...layers.toReversed().flatMap((layer) => ['--overlay-src', layer]),
  ...['--overlay', path, work, path],
];

function argumentsFor(mount: Mount, overlays: boolean): string[] {
  const { path } = mount;
  switch (mount.kind) {
    case 'hidden':
      return isFolder(path) ? ['--tmpfs', path] : ['--ro-bind', '/dev/null', path];
    case 'replaced':
      return ['--bind', mount.source, path];
    case 'writable':
      return ['--bind', path, path];
    case 'overlaid':
      return overlayArguments(path, mount.layers, mount.work);
    case 'link':
      return ['--symlink', mount.target, path];
    case 'tool':
      if (overlays && isFolder(path)) return ['--overlay-src', path, '--tmp-overlay', path];
      return ['--ro-bind', path, path];
    case 'readable':
      return ['--ro-bind', path, path];
  }
}

/**
 * Returns bubblewrap's arguments for a read-only machine with these rules. The rule for the longest path wins, and
 * of two for one path the later.
 */
export function mountArguments(rules: Rule[], overlays: boolean): string[] {
  const byPath = new Map(rules.flatMap(mountsFor).map((mount) => [mount.path, mount]));
  // bubblewrap's own /dev is empty but for a few devices.
  const made: Mount[] = [{ path: '/dev', kind: 'hidden' }];
  for (const mount of [...byPath.values()].sort((a, b) => a.path.length - b.path.length)) {
    const around = made.findLast(({ path }) => isWithin(mount.path, path));
    const isCovered = around?.kind === 'hidden' || around?.kind === 'replaced';
    const isNeeded =
      mount.kind === 'hidden'
        ? !isCovered
        : mount.kind === 'tool' || mount.kind === 'link'
          ? isCovered
          : true;
    if (isNeeded) made.push(mount);
  }
  const machine = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];
  return [...machine, ...made.slice(1).flatMap((mount) => argumentsFor(mount, overlays))];
}

/** The paths of the machine's unix sockets. A read-only mount does not keep a command from connecting to one. */
export function machineSockets(): string[] {
  const table = readFileSync('/proc/net/unix', 'utf8');
  return [...table.matchAll(/ 00010000 \w+ \w+ +\d+ (\/.*)$/gm)].map(([, path]) => String(path));
}
