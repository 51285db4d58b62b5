import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

/** A real file system that a test can fill. Mounting one needs root. */
export class SmallDisk {
  private constructor(readonly path: string) {}

  /** Returns nothing, and says why, if this user may not mount. */
  static mount(path: string): SmallDisk | undefined {
    mkdirSync(path, { recursive: true });
    if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=128m', 'tmpfs', path]).status === 0)
      return new SmallDisk(path);
    process.stderr.write('Skipping the full disk, since only root can mount a small one.\n');
    return undefined;
  }

  fill(): void {
    spawnSync('sh', ['-c', 'cat /dev/zero >> filler'], { cwd: this.path });
  }

  free(): void {
    rmSync(join(this.path, 'filler'), { force: true });
  }

  unmount(): void {
    spawnSync('umount', ['--lazy', this.path]);
  }
}
