import { isEvery, type JobRule, type Reach, unionOf } from '@landq/planner';
import { type Demand, demandsMetBy, demandsOf, type Difference, type Tested } from './demands';

/** A finished job, as the gate sees it. */
export interface GateEvidence extends Tested {
  n: number;
  build: number;
  passed: boolean;
  /** The batches in its build that change what it reads. */
  batches: number[];
  /** The batches in its build's `base..head`. */
  vouched: number[];
}

/** Batches that reach the target together, each with the last commit that it adds. */
export type Step = { batch: number; commit: string }[];

export interface Trees<Job extends GateEvidence> {
  /** What is affected between two commits. */
  between(from: string, to: string): Promise<Reach | 'same tree'>;
  /** How what a job tested differs from a commit. */
  sinceJob(job: Job, commit: string): Promise<Difference>;
}

export interface GateInput<Job extends GateEvidence> {
  /** The config's `jobs`, if it has that key. */
  rules?: JobRule[];
  evidence: Job[];
  trees: Trees<Job>;
}

export type GateVerdict<Job> =
  | { open: true; scopes: string[]; jobs: Job[] }
  | { open: false; batches: number[]; missing: string[]; why: string };

async function firstThat<T>(items: T[], test: (item: T) => Promise<boolean>): Promise<T | undefined> {
  for (const item of items) if (await test(item)) return item;
  return undefined;
}

async function checkStep<Job extends GateEvidence>(
  from: string,
  step: Step,
  { rules, evidence, trees }: GateInput<Job>,
): Promise<GateVerdict<Job>> {
  const batches = step.map(({ batch }) => batch);
  const commit = step.at(-1)?.commit ?? from;
  const closed = (why: string, unmet: Demand[] = []): GateVerdict<Job> => ({
    open: false,
    batches,
    missing: unionOf(...unmet.map(({ scopes }) => scopes)),
    why,
  });
  // A job without these batches tested other requests, even where it happened on the same tree.
  const relevant = evidence.filter((job) => job.batches.some((n) => batches.includes(n)));
  // Each comparison runs git, so the jobs that are likeliest to match, those made for these batches, come first.
  const isOwn = ({ vouched }: Job): number => Number(vouched.some((n) => batches.includes(n)));
  const passed = relevant.filter((job) => job.passed).sort((a, b) => isOwn(b) - isOwn(a));

  const used = new Set<Job>();
  const passFor = (demand: Demand): Promise<Job | undefined> =>
    firstThat(
      [...used, ...passed].filter(demand.isFor),
      async (job) => !demand.isChangedBy(await trees.sinceJob(job, commit)),
    );

  /** A job of every scope still counts where it differs in some, if other jobs have passed each of those. */
  async function passesInEveryScope({ isFor, narrowedTo }: Demand): Promise<Job[] | undefined> {
    if (!narrowedTo) return undefined;
    for (const wide of passed.filter(isFor)) {
      const differing = await trees.sinceJob(wide, commit);
      if (differing === 'same tree' || isEvery(differing)) continue;
      const others = await Promise.all(differing.map(narrowedTo).map(passFor));
      if (others.every((job) => job !== undefined)) return [wide, ...others];
    }
    return undefined;
  }

  const reach = await trees.between(from, commit);
  const unmet: Demand[] = [];
  for (const demand of demandsOf(rules, reach)) {
    const job = await passFor(demand);
    const jobs = job ? [job] : await passesInEveryScope(demand);
    if (!jobs) unmet.push(demand);
    for (const each of jobs ?? []) used.add(each);
  }
  if (unmet.length > 0) {
    const labels = unmet.map(({ label }) => label).join(', ');
    return closed(`no passed build ${rules ? 'ran' : 'tested'} ${labels} as it would land`, unmet);
  }

  // A command may test only its `base..head`, so each batch must have been there for each job that it needs.
  for (const [index, { batch, commit: own }] of step.entries()) {
    const demands = demandsOf(
      rules,
      step.length === 1 ? reach : await trees.between(step[index - 1]?.commit ?? from, own),
    );
    for (const demand of demands.length > 0 ? demands : [undefined]) {
      const job = [...used, ...passed].find(
        (each) => each.vouched.includes(batch) && (demand?.isFor(each) ?? true),
      );
      if (!job) return closed('no passed build vouches for it', demand && [demand]);
      used.add(job);
    }
  }

  const failed = await firstThat(
    relevant.filter((job) => !job.passed),
    async (job) => {
      const difference = await trees.sinceJob(job, commit);
      return !demandsMetBy(rules, job).some((demand) => demand.isChangedBy(difference));
    },
  );
  if (failed) return closed(`build ${failed.build} failed on the same content`);
  return { open: true, scopes: reach === 'same tree' ? [] : [...reach.scopes], jobs: [...used] };
}

/** The landing gate. It trusts no earlier stage, and works out again, from the commits to be pushed, what must have passed. */
export async function checkGate<Job extends GateEvidence>(
  oldTip: string,
  steps: Step[],
  input: GateInput<Job>,
): Promise<GateVerdict<Job>> {
  let scopes: string[] = [];
  const jobs = new Set<Job>();
  for (const [index, step] of steps.entries()) {
    const verdict = await checkStep(steps[index - 1]?.at(-1)?.commit ?? oldTip, step, input);
    if (!verdict.open) return verdict;
    scopes = unionOf(scopes, verdict.scopes);
    for (const job of verdict.jobs) jobs.add(job);
  }
  return { open: true, scopes, jobs: [...jobs].sort((a, b) => a.n - b.n) };
}
