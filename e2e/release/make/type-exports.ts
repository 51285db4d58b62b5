import { join } from 'node:path';
import ts from 'typescript';

/** A module that names each type which the release's platform-publish exports. Types do not exist at run time. */
export function typeExportsOf(release: string): string {
  const index = join(release, 'libs/platform-publish/src/index.ts');
  const program = ts.createProgram([index], { noLib: true, types: [] });
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(index) as ts.SourceFile) as ts.Symbol;
  const types = checker.getExportsOfModule(module).filter(({ flags }) => !(flags & ts.SymbolFlags.Value));
  const names = types.map(({ name }) => name).sort();
  return `// The type check fails if one of these goes.\nexport type { ${names.join(', ')} } from '@landq/platform-publish';\n`;
}
