const { existsSync, readFileSync } = require('node:fs');
const { dirname, relative, resolve } = require('node:path');
const { preProcessFile } = require('typescript');

/** Only relative imports are followed, since Nx refuses cycles between projects. */
function fileNamed(from, specifier) {
  if (!specifier?.startsWith('.')) return undefined;
  const base = resolve(dirname(from), specifier);
  return [`${base}.ts`, `${base}.tsx`, `${base}/index.ts`].find(existsSync);
}

const importsOf = (file) =>
  preProcessFile(readFileSync(file, 'utf8')).importedFiles.flatMap(
    ({ fileName }) => fileNamed(file, fileName) ?? [],
  );

/** A chain of imports from `file` to `goal`, if there is one. */
function chainTo(goal, file, visited) {
  if (file === goal) return [file];
  if (visited.has(file)) return undefined;
  visited.add(file);
  for (const next of importsOf(file)) {
    const chain = chainTo(goal, next, visited);
    if (chain) return [file, ...chain];
  }
  return undefined;
}

/** Refuses a cycle of imports between files. Imports of types count too, since they tangle a reader just as much. */
module.exports = {
  meta: {
    type: 'problem',
    schema: [],
    messages: { cycle: 'This import leads back to this file: {{chain}}.' },
  },
  create(context) {
    const visited = new Set();
    return {
      'ImportDeclaration, ExportNamedDeclaration, ExportAllDeclaration, ImportExpression'(node) {
        const imported = fileNamed(context.filename, node.source?.value);
        const chain = imported && chainTo(context.filename, imported, visited);
        if (!chain) return;
        const names = chain.map((file) => relative(dirname(context.filename), file));
        context.report({ node, messageId: 'cycle', data: { chain: names.join(' → ') } });
      },
    };
  },
};
