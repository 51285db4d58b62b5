const { existsSync } = require('node:fs');
const { join } = require('node:path');

/** Gives landq's own code its dependencies from the pack that pack-dependencies.js makes. */
module.exports = function resolve(name, options) {
  const pack = process.env.TEST_DEPENDENCY_PACK;
  if (pack && !name.startsWith('.') && !options.basedir.includes('/node_modules/')) {
    const stub = join(pack, `${name.replaceAll('/', '+')}.js`);
    if (existsSync(stub)) return stub;
  }
  return options.defaultResolver(name, options);
};
