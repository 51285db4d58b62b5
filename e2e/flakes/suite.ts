import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { story, type StoryOptions, type World } from '../support';

// Four tests. The file `break-NAME` breaks one for good, and `in-company-NAME` breaks it only in whole runs.
// `flaky` fails in the whole runs whose numbers match the pattern in the file `flakes`. Other files choose other behaviour.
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
  if [ ! -e ignores-list ] && grep -q "\\"name\\":\\"$name\\"" "$LANDQ_QUARANTINED_TESTS"; then
    cat "$LANDQ_QUARANTINED_TESTS"
  elif [ -e "retried-$name" ]; then
    echo "<testcase classname=\\"cart\\" name=\\"$name\\"><flakyFailure message=\\"once\\"/></testcase>" >&4
  elif [ "$name" = "$flakes" ] || [ -e "break-$name" ] || { [ -e "in-company-$name" ] && [ "$1" != rerun ]; }; then
    echo "<testcase classname=\\"cart\\" name=\\"$name\\"><failure message=\\"&#27;[31m$name went wrong&#27;[0m\\"/></testcase>" >&4
    code=1
  else echo "<testcase classname=\\"cart\\" name=\\"$name\\"/>" >&4
  fi
done
[ -e cut-short ] || echo '</testsuite>' >&4
echo 'the end of the log'
if [ -e unhandled ] && [ "$1" != rerun ]; then echo 'an unhandled rejection'; exit 1; fi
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
    const lint = "if [ -e lint ]; then echo 'the lint failed'; exit 1; fi";
    return {
      command: `sh '${this.script}' && ${lint}`,
      reports: ['reports/*.xml'],
      rerun: `sh '${this.script}' rerun`,
    };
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
