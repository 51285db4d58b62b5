import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { allOf, type QueueClient } from '@landq/client';
import { type BuildView, holdsSlot } from '@landq/contracts';
import { waitFor } from '@landq/testing';

// A real build of the real checkout, which first waits until the test lets it go.
const SCRIPT = `
gates=$(dirname "$0")
echo "$$@$TMPDIR" > "$gates/pid-$LANDQ_QUEUE-$LANDQ_BUILD"
echo "testing $LANDQ_HEAD_SHA"
until [ -e "$gates/go-$LANDQ_QUEUE-$LANDQ_BUILD" ] || [ -e "$gates/go" ]; do sleep 0.05; done
if [ -s "$gates/go-$LANDQ_QUEUE-$LANDQ_BUILD" ]; then echo 'a flaky test failed'; exit 1; fi
for scope in $(echo "$LANDQ_SCOPES" | tr , ' ' | sed 's/[*]/./'); do
  if [ -n "$(find "$scope" -name BAD 2>/dev/null)" ]; then echo 'found BAD'; exit 1; fi
  if [ -e "$scope/X" ] && [ -e "$scope/Y" ]; then echo 'X and Y clash'; exit 1; fi
done
`;

export interface Path {
  /** The requests that the candidate holds beneath the head. Default: any. */
  onTopOf?: string[];
}

/** CI that a test drives by hand. A build fails if a scope's folder holds `BAD`, or both `X` and `Y`. */
export class Ci {
  readonly command: string;

  constructor(
    private readonly gates: string,
    private readonly api: () => QueueClient,
  ) {
    mkdirSync(gates);
    writeFileSync(join(gates, 'ci.sh'), SCRIPT);
    this.command = `sh '${join(gates, 'ci.sh')}'`;
  }

  /** From now on every build runs straight through. */
  runFreely(): void {
    writeFileSync(join(this.gates, 'go'), '');
  }

  hold(): void {
    rmSync(join(this.gates, 'go'), { force: true });
  }

  async builds(): Promise<BuildView[]> {
    return (await allOf(this.api().builds)).reverse();
  }

  /** Waits for a running build whose head is `request`; with null, for one of the bare target. */
  running(request: string | null, { onTopOf }: Path = {}): Promise<BuildView> {
    const fits = ({ requests }: BuildView): boolean =>
      (requests.at(-1) ?? null) === request && (!onTopOf || requests.slice(0, -1).join() === onTopOf.join());
    return waitFor(`a build of ${request} on [${onTopOf?.join() ?? 'anything'}]`, async () =>
      (await this.api().builds({ status: 'running' })).items.find(fits),
    );
  }

  pidOf({ id }: BuildView): Promise<string> {
    const file = join(this.gates, `pid-${this.api().queue}-${id}`);
    return waitFor(`build ${id} to begin`, () => readFileSync(file, 'utf8').trim());
  }

  async release({ id }: BuildView, { flake = false } = {}): Promise<BuildView> {
    const gate = join(this.gates, `go-${this.api().queue}-${id}`);
    writeFileSync(`${gate}.new`, flake ? 'flake' : '');
    renameSync(`${gate}.new`, gate);
    return this.ended(id);
  }

  ended(id: number): Promise<BuildView> {
    return waitFor(`build ${id} to end`, async () => {
      const build = await this.api().build(id);
      return !holdsSlot(build.status) && build;
    });
  }

  private async expect(status: string, build: Promise<BuildView>): Promise<BuildView> {
    const ended = await build;
    if (ended.status !== status) throw new Error(`Build ${ended.id} ended as ${ended.status}, not ${status}`);
    return ended;
  }

  pass = async (request: string | null, path?: Path): Promise<BuildView> =>
    this.expect('passed', this.release(await this.running(request, path)));

  fail = async (request: string | null, path?: Path): Promise<BuildView> =>
    this.expect('failed', this.release(await this.running(request, path)));

  /** Plays what must follow a change's failure before it is rejected: the bare target passes, and its second try fails. */
  async confirmFailure(request: string): Promise<BuildView> {
    await this.pass(null);
    return this.fail(request, { onTopOf: [] });
  }

  /** Fails a build whatever it holds. */
  flake = async (request: string | null, path?: Path): Promise<BuildView> =>
    this.expect('failed', this.release(await this.running(request, path), { flake: true }));
}
