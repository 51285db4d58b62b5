import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { story, type StoryOptions, type World } from '../support';

// Four tests. The file `break-NAME` breaks one for good, and `break-late` breaks `late` only after the others have run.
// `flaky` fails in the whole runs whose numbers match the pattern in the file `flakes`.
const SCRIPT = `
here=$(dirname "$0")
if [ "$1" = rerun ]; then
  tests=$(sed 's/.*"name":"\\([a-z]*\\)".*/\\1/' "$LANDQ_FAILED_TESTS")
  echo "$tests" >> "$here/reruns"
  [ ! -e rerun-nothing ] || tests=
else
  tests='steady flaky late last'
  echo "$LANDQ_BUILD" >> "$here/runs"
  if grep -c '' "$here/runs" | grep -qxEf "$here/flakes"; then flakes=flaky; fi
fi
code=0
mkdir -p reports
exec 4> reports/junit.xml
echo '<testsuite name="shop">' >&4
for name in $tests; do
  if [ "$name" = "$flakes" ] || { [ -e "break-$name" ] && [ "$1 $name" != 'rerun late' ]; }; then
    echo "<testcase classname=\\"cart\\" name=\\"$name\\"><failure message=\\"$name went wrong\\"/></testcase>" >&4
    code=1
    [ ! -e bail ] || break
  else echo "<testcase classname=\\"cart\\" name=\\"$name\\"/>" >&4
  fi
done
[ -e cut-short ] || echo '</testsuite>' >&4
echo 'the end of the log'
if [ -e lint ] && [ "$1" != rerun ]; then exit 2; fi
exit $code
`;

/** A test suite that writes JUnit reports, and flakes when a story tells it to. */
export class Suite {
  private readonly script: string;

  constructor(private readonly folder: string) {
    this.script = join(folder, 'suite.sh');
  }

  install(): Record<string, unknown> {
    writeFileSync(this.script, SCRIPT);
    this.flakeIn([0]);
    return { command: `sh '${this.script}'`, reports: ['reports/*.xml'], rerun: `sh '${this.script}' rerun` };
  }

  private lines(name: string): string[] {
    const file = join(this.folder, name);
    return existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [];
  }

  wholeRuns = (): number => this.lines('runs').length;
  reruns = (): string[] => this.lines('reruns');
  flakeIn = (runs: number[]): void => writeFileSync(join(this.folder, 'flakes'), `${runs.join('|')}\n`);
  flakeNext = (): void => this.flakeIn([this.wholeRuns() + 1]);
}

/** A story in which the suite is the queue's `build`, or with `as: 'verify'` its `verify`. */
export function suiteStory(
  { as = 'build', ...options }: StoryOptions & { as?: 'build' | 'verify' },
  play: (world: World, suite: Suite) => Promise<void>,
): () => Promise<void> {
  function prepare(world: World): void {
    const ci = { ...new Suite(world.folder).install(), ...(options.queue?.[as] as object) };
    world.options = { ...options, queue: { ...options.queue, [as]: ci } };
    world.ci.runFreely();
  }
  return story({ ...options, prepare }, (world) => play(world, new Suite(world.folder)));
}
