const { createHash } = require('node:crypto');
const {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} = require('node:fs');
const { join } = require('node:path');

const root = join(__dirname, '../..');
const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const cache = join(root, 'node_modules/.cache/landq-tests');

/** A name that is missing here still loads, from node_modules as usual. */
const NAMES = [
  // The first can only be imported, and the second requires its own files in a way that cannot be bundled.
  ...Object.keys(dependencies).filter(
    (name) => !['@octokit/webhooks-methods', 'jsonc-parser'].includes(name),
  ),
  '@bomb.sh/tab/commander',
  '@modelcontextprotocol/client/stdio',
  '@modelcontextprotocol/server/stdio',
  'eventsource-parser/stream',
  'mysql2/promise',
];

async function writePack(folder) {
  const loaders = NAMES.map((name) => `'${name}': () => require('${name}')`);
  await require('esbuild').build({
    stdin: { contents: `module.exports = { ${loaders.join()} };`, resolveDir: root },
    outfile: join(folder, 'pack.js'),
    bundle: true,
    platform: 'node',
    absWorkingDir: root,
    // This package cannot be required by its name.
    alias: { '@actions/expressions': './node_modules/@actions/expressions/dist/index.js' },
    // Names are kept, so that stack traces can be read.
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: 'none',
    // A script that comes from V8's code cache cannot call import().
    supported: { 'dynamic-import': false },
    logLevel: 'error',
  });
  for (const name of NAMES) {
    const stub = `module.exports = require('./pack.js')['${name}']();\n`;
    writeFileSync(join(folder, `${name.replaceAll('/', '+')}.js`), stub);
  }
  writeFileSync(join(folder, 'preload.js'), "require('../../../../tools/jest/use-pack.js')(__dirname);\n");
}

/**
 * Bundles landq's npm dependencies into one file, and returns its folder. Every test file and every process
 * that a story starts would otherwise find, read and compile about a thousand files.
 */
module.exports = async function packDependencies() {
  const hash = createHash('sha1').update(NAMES.join()).update(readFileSync(__filename));
  const folder = join(cache, hash.update(readFileSync(join(root, 'package-lock.json'))).digest('hex'));
  if (existsSync(folder)) return folder;

  mkdirSync(cache, { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    await writePack(draft);
    // Another run may have made the same pack in the meantime.
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
};
