const { existsSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const Module = require('node:module');
const { basename, dirname, join } = require('node:path');
const { Script } = require('node:vm');

/** The code cache holds the functions that a run has called, so each app and each command has its own. */
function cacheName() {
  const [, script, command = ''] = process.argv;
  return [
    process.version,
    basename(dirname(script)),
    basename(script),
    /^[a-z]*$/.test(command) ? command : '',
  ].join('-');
}

function loadPack(folder) {
  const filename = join(folder, 'pack.js');
  const cacheFile = join(folder, `${cacheName()}.cache`);
  const cachedData = existsSync(cacheFile) ? readFileSync(cacheFile) : undefined;
  const script = new Script(Module.wrap(readFileSync(filename, 'utf8')), { filename, cachedData });

  if (!cachedData || script.cachedDataRejected) {
    process.once('exit', (code) => {
      // A run that failed may have called only a few functions.
      if (code !== 0) return;
      writeFileSync(`${cacheFile}.${process.pid}`, script.createCachedData());
      renameSync(`${cacheFile}.${process.pid}`, cacheFile);
    });
  }
  const pack = { exports: {} };
  script.runInThisContext()(pack.exports, Module.createRequire(filename), pack, filename, folder);
  return pack.exports;
}

/** Makes `require` in landq's own code take the dependencies from the pack, through V8's code cache. */
module.exports = function usePack(folder) {
  const pack = loadPack(folder);
  const plainRequire = Module.prototype.require;
  Module.prototype.require = function (name) {
    const isPacked = Object.hasOwn(pack, name) && !this.filename?.includes('/node_modules/');
    return isPacked ? pack[name]() : plainRequire.call(this, name);
  };
};
