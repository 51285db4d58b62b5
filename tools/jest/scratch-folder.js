const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');

const MEMORY = '/dev/shm';
const NEEDED_BYTES = 2 * 1024 ** 3;

/** An overlay leaves a folder that only root may read. */
function remove(folder) {
  spawnSync('chmod', ['-R', 'u+rwx', folder]);
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** A container's /dev/shm is often small, and forbids running files such as git's hooks. */
function memoryIsUsable() {
  const probe = join(MEMORY, `landq-probe-${process.pid}`);
  try {
    const { bavail, bsize } = fs.statfsSync(MEMORY);
    fs.writeFileSync(probe, '', { mode: 0o700 });
    fs.accessSync(probe, fs.constants.X_OK);
    return bavail * bsize >= NEEDED_BYTES;
  } catch {
    return false;
  } finally {
    fs.rmSync(probe, { force: true });
  }
}

/** An interrupted run leaves its folder behind, where it takes up memory. */
function removeAbandoned() {
  for (const name of fs.readdirSync(MEMORY)) {
    const pid = /^landq-test-(\d+)-/.exec(name)?.[1];
    if (!pid || fs.existsSync(`/proc/${pid}`)) continue;
    const folder = join(MEMORY, name);
    if (fs.statSync(folder, { throwIfNoEntry: false })?.uid === process.getuid()) remove(folder);
  }
}

/** Makes the folder for a run's temporary files. It is in memory where possible, unless TMPDIR says where. */
module.exports = function makeScratchFolder() {
  const inMemory = !process.env.TMPDIR && memoryIsUsable();
  if (inMemory) removeAbandoned();
  const path = fs.mkdtempSync(join(inMemory ? MEMORY : tmpdir(), `landq-test-${process.pid}-`));
  return { path, inMemory, remove: () => remove(path) };
};
