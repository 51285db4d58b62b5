import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page, ValidationView, VerdictView, VerifyView } from '@landq/contracts';
import { waitFor } from '@landq/testing';
import { story, type StoryOptions, type World } from '../support';

// The queue's own CI knows nothing of SLOW-BAD, so a change with that file lands.
const SUITE = `
echo "$LANDQ_HEAD_SHA $LANDQ_BASE_SHA $LANDQ_SCOPES $$@$TMPDIR" >> "$SUITE.log"
while [ -e "$SUITE.hold" ] || [ -e HANGS ]; do sleep 0.05; done
if [ -e "$SUITE.outage" ]; then echo 'the test database is down'; exit 1; fi
for scope in $(echo "$LANDQ_SCOPES" | tr , ' ' | sed 's/[*]/./'); do
  if [ -n "$(find "$scope" -name SLOW-BAD)" ]; then echo 'found SLOW-BAD'; exit 1; fi
done
`;

export interface SuiteRun {
  head?: string;
  base?: string;
  scopes?: string;
  pid: string;
}

/** The slow suite, which a test can hold, and stovepipe's side of the API. */
export class Stovepipe {
  constructor(
    private readonly world: World,
    private readonly suite: string,
  ) {}

  hold = (): void => writeFileSync(`${this.suite}.hold`, '');
  release = (): void => rmSync(`${this.suite}.hold`, { force: true });
  beginOutage = (): void => writeFileSync(`${this.suite}.outage`, '');
  endOutage = (): void => rmSync(`${this.suite}.outage`);

  runs(): SuiteRun[] {
    const lines = readFileSync(`${this.suite}.log`, 'utf8').split('\n').filter(Boolean);
    return lines
      .map((line) => line.split(' '))
      .map(([head, base, scopes, pid = '']) => ({ head, base, scopes, pid }));
  }

  begun = (sha: string): Promise<SuiteRun> =>
    waitFor(`a run on ${sha}`, () => this.runs().find(({ head }) => head === sha));

  green = async (scope?: string): Promise<string | null> =>
    (await this.world.api.call<{ sha: string | null }>('/green', { query: { scope } })).sha;

  state = (): Promise<VerifyView> => this.world.api.call('/verify');
  noticed = (sha: string): Promise<unknown> =>
    waitFor(`${sha} to be noticed`, async () => (await this.state()).head === sha);
  verdicts = async (): Promise<VerdictView[]> =>
    (await this.world.api.call<Page<VerdictView>>('/verdicts')).items;
  validations = async (status?: string): Promise<ValidationView[]> =>
    (await this.world.api.call<Page<ValidationView>>('/validations', { query: { status } })).items;

  verdictOn = (sha: string, test: (verdict: VerdictView) => unknown = () => true): Promise<VerdictView> =>
    waitFor(`a verdict on ${sha}`, async () =>
      (await this.verdicts()).find((verdict) => verdict.sha === sha && test(verdict)),
    );

  promoted = (sha: string): Promise<unknown> =>
    waitFor(
      `verified/main to be at ${sha}`,
      async () => (await this.world.repo.tip('verified/main')) === sha,
    );
}

/** A story on a queue with `verify`. It begins once the first commit is green, unless outside CI decides that. */
export function stovepipeStory(
  { verify, ...options }: StoryOptions & { verify?: Record<string, unknown> },
  play: (world: World, pipe: Stovepipe) => Promise<void>,
): () => Promise<void> {
  function prepare(world: World): void {
    const suite = join(world.folder, 'suite');
    writeFileSync(suite, SUITE);
    const runner = verify?.external ? {} : { command: `SUITE='${suite}' sh '${suite}'` };
    const queue = {
      ...world.options.queue,
      verify: { ...runner, promote: 'verified/main', pollInterval: '100ms', ...verify },
    };
    world.options = { ...world.options, queue };
    world.ci.runFreely();
  }
  return story({ ...options, prepare }, async (world) => {
    const pipe = new Stovepipe(world, join(world.folder, 'suite'));
    if (!verify?.external) await pipe.promoted(await world.repo.tip());
    await play(world, pipe);
  });
}
