import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type BuildView, jobLabel, type TryView } from '@landq/contracts';
import { type Files, waitFor } from '@landq/testing';
import { story, type StoryOptions, type World } from '../support';

// A real job of the real checkout. It notes that it ran, waits while the test holds it, and fails on a file that says so.
const SCRIPT = `
gates=$(dirname "$0")
name="$LANDQ_JOB:$LANDQ_SCOPES\${LANDQ_SHARD:+:$LANDQ_SHARD/$LANDQ_SHARDS}"
echo "$name" >> "$gates/runs"
echo "running $name"
while [ -e "$gates/hold-$LANDQ_JOB:$LANDQ_SCOPES" ]; do sleep 0.05; done
if rm "$gates/flake-$LANDQ_JOB:$LANDQ_SCOPES" 2>/dev/null; then echo 'it flaked'; exit 1; fi
for scope in $(echo "$LANDQ_SCOPES" | tr , ' ' | sed 's/[*]/./'); do
  if [ -n "$(find "$scope" -name "BAD-$LANDQ_JOB")" ]; then echo "found BAD-$LANDQ_JOB"; exit 1; fi
done
`;

/** The test's hold on the jobs of one world. A job is named as in `test:web` or `lint:*`. */
export class Jobs {
  private readonly gates: string;

  constructor(world: World) {
    this.gates = join(world.folder, 'jobs');
    mkdirSync(this.gates);
    writeFileSync(join(this.gates, 'job.sh'), SCRIPT);
  }

  get command(): string {
    return `sh '${join(this.gates, 'job.sh')}'`;
  }

  /** Every job that has begun, in order. */
  get runs(): string[] {
    const file = join(this.gates, 'runs');
    return existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [];
  }

  count = (name: string): number => this.runs.filter((run) => run === name).length;

  begun = (name: string, times = 1): Promise<unknown> =>
    waitFor(`${name} to begin`, () => this.count(name) >= times);

  hold(...names: string[]): void {
    for (const name of names) writeFileSync(join(this.gates, `hold-${name}`), '');
  }

  release(...names: string[]): void {
    for (const name of names) rmSync(join(this.gates, `hold-${name}`));
  }

  flakeOnce(name: string): void {
    writeFileSync(join(this.gates, `flake-${name}`), '');
  }
}

const SCOPES = { paths: { web: ['web/**', 'ui/**'], api: ['api/**', 'ui/**'], docs: ['docs/**'] } };
const FILES = { 'web/index': '', 'api/index': '', 'docs/index': '' };

type Entries = Record<string, Record<string, unknown>>;

/** Gives each entry the script as its command, unless it has its own. */
export const withCommands = (entries: Entries, { command }: Jobs): Entries =>
  Object.fromEntries(Object.entries(entries).map(([name, entry]) => [name, { command, ...entry }]));

/** A story on a queue with the scopes web, api and docs, whose `build` has these jobs. */
export function jobStory(
  { jobs: entries, verify, ...options }: StoryOptions & { jobs: Entries; verify?: Entries },
  play: (world: World, jobs: Jobs) => Promise<void>,
): () => Promise<void> {
  let jobs: Jobs;
  function prepare(world: World): void {
    jobs = new Jobs(world);
    world.options.queue = {
      scopes: SCOPES,
      buildBudget: 8,
      ...options.queue,
      build: { ...options.queue?.build, jobs: withCommands(entries, jobs) },
      verify: verify && { buildBudget: 2, pollInterval: '200ms', jobs: withCommands(verify, jobs) },
    };
  }
  return story({ files: FILES, ...options, prepare }, (world) => play(world, jobs));
}

/** Each job of a build, as in `test (web) passed` or `lint passed from 2`. */
export const jobsOf = ({ jobs }: Pick<BuildView, 'jobs'>): string[] =>
  jobs
    .map((job) => `${jobLabel(job)} ${job.status}${job.reusedFrom ? ` from ${job.reusedFrom}` : ''}`)
    .sort();

/** Pushes a branch, tries it, and waits for the result. */
export async function tryOut(world: World, branch: string, files: Files): Promise<TryView> {
  await world.repo.commit(branch, files);
  return endOfTry(world, (await world.api.submitTry([branch])).id);
}

export const endOfTry = ({ api }: World, n: number): Promise<TryView> =>
  waitFor(`try ${n} to end`, async () => {
    const view = await api.try(n);
    return view.endedAt !== null && view;
  });
