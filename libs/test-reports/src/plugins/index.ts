import type { TestName } from '@landq/contracts';
import { GRADLE } from './gradle';
import { JEST } from './jest';
import { MAVEN, surefireExcludes } from './maven';
import { NODE, NODE_REPORTER } from './node';
import { PYTEST } from './pytest';
import { VITEST, VITEST_SETUP } from './vitest';

/**
 * A script for sh to source, which unpacks the plugins into the folder `LANDQ_PLUGINS`. They make a runner leave out
 * the quarantined tests. A runner's own filters cannot: they match similar names, or replace the project's filters.
 */
export function pluginInstaller(quarantined: TestName[]): string {
  const files = {
    'vitest.mjs': VITEST,
    'vitest-setup.mjs': VITEST_SETUP,
    'jest.cjs': JEST,
    'node.cjs': NODE,
    'node-junit.cjs': NODE_REPORTER,
    'landq_pytest.py': PYTEST,
    'maven.sh': MAVEN,
    'surefire-excludes': surefireExcludes(quarantined),
    'init.gradle': GRADLE,
  };
  const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
  return [
    'LANDQ_PLUGINS=$(mktemp -d "${TMPDIR:-/tmp}/landq-plugins-XXXXXX")',
    'export LANDQ_PLUGINS',
    ...Object.entries(files).map(([name, text]) => `printf %s ${quoted(text)} > "$LANDQ_PLUGINS/${name}"`),
  ].join('\n');
}
