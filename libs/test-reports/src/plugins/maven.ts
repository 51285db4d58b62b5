import type { TestName } from '@landq/contracts';

const JAVA_NAME = /^[\p{L}\p{N}_$]+$/u;

/** Surefire can leave out only a whole method, so one case of a parameterised test is not listed. */
export function surefireExcludes(tests: TestName[]): string {
  const patterns = tests
    .filter(({ classname, name }) => [...classname.split('.'), name].every((part) => JAVA_NAME.test(part)))
    // A plain pattern would also match the same class in a deeper package.
    .map(({ classname, name }) =>
      `%regex[${classname.replaceAll('.', '/')}.class#${name}]`.replaceAll('$', '\\$'),
    );
  return patterns.map((pattern) => `${pattern}\n`).join('');
}

/** Runs the Maven command in its arguments. `-Dtest` would replace the includes and excludes of the POM. */
export const MAVEN = String.raw`excludes="$LANDQ_PLUGINS/surefire-excludes"
[ -s "$excludes" ] || exec "$@"

# An older Surefire fails the build if the file names a method.
if "$1" --batch-mode --non-recursive org.apache.maven.plugins:maven-surefire-plugin:help 2>&1 |
  grep -Eq 'surefire(-plugin)?:(2\.|3\.0\.0-M[1-6]:)'; then
  echo 'landq: only Surefire 3.0.0 and later can leave quarantined tests out'
  exec "$@"
fi
exec "$@" "-Dsurefire.excludesFile=$excludes"
`;
